#pragma once

#include <vector>

#include "project/flags.hpp"

namespace ctlpool::project {

/// Without the flags that are known to leave the program's meaning alone. Clang gets all others,
/// and refuses one that it does not know. Throws std::runtime_error for one that it would ignore,
/// or that the checker cannot follow.
std::vector<Flag> meaningful(std::vector<Flag> flags);

} // namespace ctlpool::project
