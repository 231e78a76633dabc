#pragma once

#include <vector>

#include "scenario/scenario.hpp"

namespace ctlpool::generated {

/// The scenarios that are simpler by one change and must still end, the boldest changes first.
std::vector<scenario::Scenario> shrinks_of(const scenario::Scenario& scenario);

} // namespace ctlpool::generated
