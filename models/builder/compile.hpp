#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "support/layout.hpp"

namespace ctlpool::builder {

struct Unit {
  std::string source;
  std::vector<std::string> flags{};
};

/// How to make one shared object. The compiler runs in `folder`. Only what the recipe spells out
/// goes into the cache's key, so a model whose paths are relative survives a move of the folder.
struct Recipe {
  std::string name; // for messages: "the cached model of jdk"
  std::filesystem::path folder;
  std::vector<Unit> units{};
  std::vector<std::string> link_flags{};
  bool with_pass = false;
  std::vector<std::string> other_inputs{}; // files that linking reads
  std::vector<std::string> other_tools{};  // programs that `link` runs
  std::string ignored_macro{};             // no flag and no #define can define it
  int jobs = 1;                            // how many units may be compiled at once
  /// Makes the shared object from the units' objects, if the linker alone will not do.
  std::function<void(const std::vector<std::string>& objects, const std::filesystem::path& output)>
      link{};
};

/// The shared object, from the cache if it is intact and compiling again would read the same text
/// with the same tools. So is the object of each unit, if there are several.
/// Any number of processes may ask at once, and one compiles.
/// Throws std::runtime_error with the compiler's message.
std::filesystem::path compile(const Recipe& recipe, const support::Layout& layout);

} // namespace ctlpool::builder
