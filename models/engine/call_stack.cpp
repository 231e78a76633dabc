#include "engine/call_stack.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

#include <unwind.h>

namespace ctlpool::engine {
namespace {

struct Frames {
  std::array<std::uintptr_t, 128> addresses{};
  std::size_t count = 0;
};

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* argument) {
  Frames& frames = *static_cast<Frames*>(argument);
  const std::uintptr_t address = _Unwind_GetIP(context);
  if (address == 0 || frames.count == frames.addresses.size()) return _URC_END_OF_STACK;
  frames.addresses.at(frames.count++) = address;
  return _URC_NO_REASON;
}

} // namespace

CallStack capture_call_stack() {
  Frames frames;
  _Unwind_Backtrace(add_frame, &frames);
  if (frames.count == 0) return {};
  return {frames.addresses.begin() + 1, frames.addresses.begin() + frames.count}; // less our own
}

} // namespace ctlpool::engine
