#include <cstdint>
#include <cstdlib>

#include "scenario/parser.hpp"

// Any bytes are either refused with an InputError, or make a scenario that survives a round trip.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ctlpool::scenario;
  std::string written;
  try {
    written = to_toml(parse({reinterpret_cast<const char*>(data), size}, "fuzz"));
  } catch (const ctlpool::support::InputError&) {
    return 0;
  }
  if (to_toml(parse(written, "fuzz")) != written) std::abort();
  return 0;
}
