#pragma once

#include <optional>

#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

/// Clocks are not part of a state, so a known state's successors were checked for races against
/// some other past. This takes once more each step of the `rivals` out of the present state, which
/// must have been fingerprinted. Returns false if the run halts, and then the step in `halting`,
/// unless the state itself is a hang.
template <class Take>
bool look_ahead(Stepper& stepper, ThreadSet rivals, Take take, std::optional<Transition>& halting) {
  if (rivals.empty()) return true;
  Branching ahead(stepper.mark(), rivals & stepper.runnable());
  if (stepper.halted()) return false;
  while (ahead.next()) {
    if (take(ahead)) continue;
    halting = ahead.taken();
    return false;
  }
  return true;
}

} // namespace ctlpool::engine::cached
