#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ctlpool::support {

/// A 128-bit hash of a sequence of texts.
class Digest {
public:
  Digest& add(std::string_view text);
  /// Adds the contents, not the name. A file that cannot be read differs from every one that can.
  Digest& add_file(const std::filesystem::path& file);
  [[nodiscard]] std::string hex() const;

private:
  std::string hashes_;
};

} // namespace ctlpool::support
