#pragma once

#include <optional>
#include <string>
#include <vector>

#include "project/words.hpp"

namespace ctlpool::project {

/// An option of GCC's or clang's, or the name of an input.
struct Flag {
  std::string name;
  /// Only of an option that may have it in a word of its own: -I, -D, -o, -include and so on.
  std::optional<std::string> value{};
};

/// -Ix and -I x give the same, and so does either behind -Wp or -Xpreprocessor. Throws
/// std::runtime_error if the last lacks its value.
std::vector<Flag> flags_in(const Words& words);

Words words_of(const std::vector<Flag>& flags);

} // namespace ctlpool::project
