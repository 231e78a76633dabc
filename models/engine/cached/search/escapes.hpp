#pragma once

#include <cstdint>
#include <unordered_set>

#include "engine/cached/stepping/stepper.hpp"

namespace ctlpool::engine::cached {

/// Tells for single states whether they are livelocks, for searches that keep no components.
class Escapes {
public:
  enum class Answer : std::uint8_t { escapes, trapped, too_many_states };

  /// Searches from the present state, without luck, until a run ends or halts. It leaves the
  /// stepper in any later state.
  Answer from_here(Stepper& stepper);

  /// When the assumptions have changed.
  void clear() { escaping_.clear(); }

private:
  std::unordered_set<Word> escaping_; // the states on the ways out that were found
};

} // namespace ctlpool::engine::cached
