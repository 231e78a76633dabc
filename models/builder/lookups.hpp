#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builder/inputs.hpp"

namespace ctlpool::builder {

/// What is known of one run of the compiler.
struct Compilation {
  std::filesystem::path folder;
  std::vector<std::string> flags;
  std::vector<std::string> files_read; // the source and its headers
  std::string settings;                // what `clang -v` prints under those flags
};

/// All that could make the compilation come out differently: the files that it read, and the places
/// where it looked for a header and found none. The compiler reports only the former, so the latter
/// are worked out, and err on the side of too many. Nothing if they cannot be known.
std::optional<Inputs> inputs_of(const Compilation& compilation);

/// The words of a rule in make's syntax, as -MD writes it, after its target.
std::vector<std::string> prerequisites_in(std::string_view rule);

} // namespace ctlpool::builder
