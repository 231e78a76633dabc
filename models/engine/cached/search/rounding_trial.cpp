#include "engine/cached/search/rounding_trial.hpp"

namespace ctlpool::engine::cached {

void try_rounding(Exploration& result, Stepper& stepper, const Settings& settings, Budget& budget,
                  support::Sharing sharing) {
  if (result.fault || result.limit || !stepper.timeline().has_ignored_rounding()) return;
  stepper.timeline().follow_rounding();
  result = explore(stepper, settings, budget, sharing);
  if (!result.fault) return;
  result = {.limit = Limit{"a fault that may come of rounding a time in floating point (" +
                           result.fault->message +
                           "); leave room in the comparison, or keep the time in an integer"},
            .states = result.states,
            .transitions = result.transitions};
}

} // namespace ctlpool::engine::cached
