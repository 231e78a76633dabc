#pragma once

#include "engine/budget.hpp"
#include "engine/cached/stepping/stepper.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// One exploration, from the first assumptions about the program to the verdict. `sharing` is that
/// of the stepper's assumptions.
Exploration explore(Stepper& stepper, const Settings& settings, Budget& budget,
                    support::Sharing sharing);

} // namespace ctlpool::engine::cached
