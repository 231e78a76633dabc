#pragma once

#include <functional>

#include "engine/budget.hpp"
#include "engine/cached/stepping/stepper.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// Runs before each step of a search that has found nothing yet. If it returns true, the search
/// stops without an answer.
using Interlude = std::function<bool()>;

/// One exploration, from the first assumptions about the program to the verdict. `sharing` is that
/// of the stepper's assumptions.
Exploration explore(Stepper& stepper, const Settings& settings, Budget& budget,
                    support::Sharing sharing, const Interlude& interlude = {});

} // namespace ctlpool::engine::cached
