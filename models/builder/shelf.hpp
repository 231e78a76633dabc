#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "builder/inputs.hpp"
#include "support/digest.hpp"

namespace ctlpool::builder {

/// A file in the cache, and all that it was made from. One whose inputs cannot be known is never
/// found again.
struct Product {
  std::filesystem::path file;
  std::optional<Inputs> inputs;
};

/// The builds of one command. They differ in the state that their inputs were in.
class Shelf {
public:
  /// Writes that file, and any others that it needs beside it. Returns its inputs.
  using Make = std::function<std::optional<Inputs>(const std::filesystem::path& output)>;

  /// Relative inputs start at `folder`. The suffix is ".so" or ".o".
  Shelf(const support::Digest& command, std::filesystem::path folder, std::string suffix);

  /// The build for the inputs as they are now, if that cache has it intact.
  [[nodiscard]] std::optional<Product> find_in(const std::filesystem::path& cache) const;

  /// Any number of processes and threads may ask at once, and one makes it.
  [[nodiscard]] Product find_or_make(const std::filesystem::path& cache, const Make& make) const;

private:
  std::string key_;
  std::filesystem::path folder_;
  std::string suffix_;

  [[nodiscard]] std::string name_for(const std::string& state) const;
  [[nodiscard]] Product make_in(const std::filesystem::path& cache, const Make& make) const;
};

} // namespace ctlpool::builder
