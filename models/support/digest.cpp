#include "support/digest.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <system_error>

#include "support/system.hpp"

namespace ctlpool::support {
namespace {

std::string hash(std::string_view text) {
  const XXH128_hash_t value = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", value.high64, value.low64);
}

} // namespace

Digest& Digest::add(std::string_view text) {
  hashes_ += hash(text);
  return *this;
}

Digest& Digest::add_file(const std::filesystem::path& file) {
  try {
    const Descriptor input(open(file.c_str(), O_RDONLY | O_CLOEXEC), "read");
    for (std::string block; input.read_more(block); block.clear()) add(block);
    hashes_ += '.';
  } catch (const std::system_error&) {
    hashes_ += '?';
  }
  return *this;
}

std::string Digest::hex() const { return hash(hashes_); }

} // namespace ctlpool::support
