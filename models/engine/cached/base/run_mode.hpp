#pragma once

#include <optional>

#include "engine/cached/base/layout.hpp"
#include "engine/engine.hpp"

namespace ctlpool::engine::cached {

struct RunMode {
  /// Every operation is a step and every access is checked, so the run rests on no assumption.
  bool unreduced = false;
  /// Every operation is a step, and the other reductions stay.
  bool unmerged = false;
  bool traced = false;
  bool keeps_history = false; // these two tell more states apart, for the audit
  bool keeps_addresses = false;
  Address watched = 0;        // the accesses to this word are kept, to show both sides of a race
  Schedule* record = nullptr; // receives every operation
};

/// Why a run cannot go on: the program's fault, or else a limit of the engine.
struct Halt {
  std::optional<Fault> fault{};
  Limit limit{};
  Address address = 0; // of a race, or of the block that was freed or leaked
};

} // namespace ctlpool::engine::cached
