#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "properties/protocol/protocol.hpp"

namespace {

using namespace ctlpool::conformance;

/// A line is either refused with a ProtocolError that is safe to print, or read as a message that
/// survives being written and read again.
template <class Message> void exercise(Message (*decode)(std::string_view), std::string_view line) {
  std::string written;
  try {
    written = encode(decode(line));
  } catch (const ProtocolError& error) {
    for (const char letter : std::string_view(error.what())) {
      if (letter < ' ' || letter > '~') std::abort();
    }
    return;
  }
  if (written.size() <= max_line_bytes && encode(decode(written)) != written) std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const std::string_view line(reinterpret_cast<const char*>(bytes), size);
  exercise(decode_greeting, line);
  exercise(decode_rest, line);
  exercise(decode_request, line);
  return 0;
}
