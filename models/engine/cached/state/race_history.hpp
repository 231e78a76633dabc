#pragma once

#include <array>
#include <vector>

#include "engine/cached/base/thread_set.hpp"
#include "engine/cached/memory/memory.hpp"
#include "engine/cached/state/place_names.hpp"

namespace ctlpool::engine::cached {

/// Hashes what the vector clocks can still decide about races, free of their times: for each access
/// that some thread is not ordered after, which clocks know of it.
class RaceHistory {
public:
  explicit RaceHistory(const Memory& memory) : memory_(memory) {}

  /// Finds those accesses. `known_to_all` is what every thread is ordered after.
  void restart(const VectorClock& known_to_all, const PlaceNames& names);
  /// A hash of those that the clock knows of. Their threads may have ended, so each also counts for
  /// a clock that knows of everything.
  [[nodiscard]] Word known_to(const VectorClock& clock) const;

private:
  struct Access {
    int slot;
    Time time;
    Word names; // a sum, so it does not matter which accesses share an entry
  };

  void add_access(Word name, int slot, Time time);
  void add_cell(Word place, const RaceDetector::Cell& cell);
  void add_atomic(Word place, const RaceDetector::SyncObject& atomic);

  const Memory& memory_;
  VectorClock known_to_all_{};
  ThreadSet open_slots_; // those with an event that is not known to all
  std::vector<Access> accesses_;
};

} // namespace ctlpool::engine::cached
