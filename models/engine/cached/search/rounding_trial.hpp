#pragma once

#include "engine/cached/search/explorer.hpp"

namespace ctlpool::engine::cached {

/// The first search takes times in floating point for exact. If it has found nothing, and such a
/// time has decided something, this searches again with rounding errors. A fault is then no more
/// than a suspicion, and cuts the result short.
void try_rounding(Exploration& result, Stepper& stepper, const Settings& settings, Budget& budget,
                  support::Sharing sharing);

} // namespace ctlpool::engine::cached
