// The engine's half of pass/exceptions.cpp. Exceptions stay libstdc++'s own, so catching,
// std::exception_ptr and the real unwinder all work on them as usual.

#include <cstdint>
#include <exception>

#include <cxxabi.h>
#include <unwind.h>

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/threads/exception_abi.hpp"

namespace cached = ctlpool::engine::cached;

extern "C" {

void ctlpool_throw(void* object, std::type_info* type, void (*destroy)(void*)) noexcept {
  *reinterpret_cast<int*>(abi::__cxa_init_primary_exception(object, type, destroy)) =
      1; // references
  ++cached::exception_globals().uncaught;
  cached::ctlpool_exception_in_flight = &cached::ExceptionHeader::of_object(object).unwind;
}

bool ctlpool_catches(void* exception, const std::type_info* type) noexcept {
  ctlpool_before_exception_call();
  // The unwinder's part is the last of the header, so the header's end is the address after it.
  auto& header = cached::ExceptionHeader::of_object(static_cast<_Unwind_Exception*>(exception) + 1);
  void* object = header.is_rethrown_copy() ? header.type_or_original : &header + 1;
  const auto* const thrown = static_cast<const std::type_info*>(
      cached::ExceptionHeader::of_object(object).type_or_original);
  if (thrown->__is_pointer_p()) object = *static_cast<void**>(object);
  if (type != nullptr && !type->__do_catch(thrown, &object, 1)) return false;
  header.caught_object = object;
  return true;
}
}
