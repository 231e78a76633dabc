#pragma once

#include <vector>

#include "properties/programs/generator.hpp"

namespace ctlpool::oracle {

/// The programs that are one cut simpler and still have a meaning, the shortest first.
std::vector<Case> shrinks_of(const Program& program, Route route);

} // namespace ctlpool::oracle
