#include "engine/cached/memo/step_memo.hpp"

namespace ctlpool::engine::cached {

ThreadSet StepMemo::racers_in(const Parts& state, std::span<const EntryId> entries) const {
  ThreadSet racers;
  ThreadSet leaders;
  bool has_unknown_step = false;
  for (int mover = 0; mover < static_cast<int>(state.count); ++mover) {
    const Entry& entry = entries_[entries[mover]];
    has_unknown_step |= entry.must_run;
    if (entry.leading_count == 0) continue;
    const Word lock = parts.own(state.owns[mover]).lock;
    for (const int other : leaders) {
      const Entry& rival = entries_[entries[other]];
      const bool share_a_lock = lock != 0 && lock == parts.own(state.owns[other]).lock;
      if (share_a_lock || !entry.filter.may_race_with(rival.filter) ||
          !may_race(leading_touches_of(entry), leading_touches_of(rival)))
        continue;
      racers.add(mover);
      racers.add(other);
    }
    leaders.add(mover);
  }
  return has_unknown_step ? leaders : racers;
}

} // namespace ctlpool::engine::cached
