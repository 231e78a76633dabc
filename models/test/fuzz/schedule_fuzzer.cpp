#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "replay/schedule_file.hpp"
#include "support/digest.hpp"
#include "support/input.hpp"

namespace {

/// Any text is either refused with an InputError, or makes a schedule that survives a round trip.
void try_to_read(std::string_view text) {
  using namespace ctlpool::replay;
  std::string written;
  try {
    written = to_text(parse(text, "fuzz"));
  } catch (const ctlpool::support::InputError&) {
    return;
  }
  if (to_text(parse(written, "fuzz")) != written) std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try_to_read(text);
  // No mutation gets past the checksum, so this mends it.
  nlohmann::json json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return 0;
  json.erase("checksum");
  const std::string checksum = ctlpool::support::Digest().add(json.dump()).hex();
  json["checksum"] = checksum;
  try_to_read(json.dump());
  return 0;
}
