#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// What threads can still see of the past.
class Outlook : Part {
public:
  /// The stores of a history that threads can tell apart, from `oldest` to the newest.
  struct Window {
    Store* oldest;
    bool has_summary; // a thread may also read what is before it, as far back as History::oldest
  };

  using Part::Part;

  /// The clock of a stopped thread, with what its next operation is sure to acquire.
  [[nodiscard]] VectorClock clock_of(int slot) const;
  /// The oldest store that the thread may read, or put its own after.
  [[nodiscard]] Store& reach_of(int slot, const VectorClock& clock, const History& history,
                                AtomicHabits habits) const;
  /// The same for all threads together. `running` is the one that is not stopped, or -1.
  [[nodiscard]] Store& reach_of_all(const History& history, AtomicHabits habits, int running) const;
  [[nodiscard]] Window window_of(const History& history, AtomicHabits habits, Store& reach) const;

  [[nodiscard]] AtomicHabits habits_of(const History& history) const {
    return memory_.accesses.habits_of(history.atomic, history.size);
  }

  /// Calls `visit(history, window)` for each atomic of which a thread may see an older store.
  template <class Visit> void for_each_window(int running, Visit visit) const {
    for (const History& history : memory_.model.histories.all()) {
      if (history.oldest == history.newest || !is_current(history)) continue;
      const AtomicHabits habits = habits_of(history);
      if (!assumptions_.keeps_history(habits)) continue;
      Store& reach = reach_of_all(history, habits, running);
      if (&reach != history.newest) visit(history, window_of(history, habits, reach));
    }
  }
  /// Whether its atomic is still there.
  [[nodiscard]] bool is_current(const History& history) const;
};

} // namespace ctlpool::engine::cached
