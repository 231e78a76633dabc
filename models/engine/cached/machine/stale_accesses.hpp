#pragma once

#include <vector>

#include "engine/cached/machine/outlook.hpp"

namespace ctlpool::engine::cached {

/// Chooses the store that an atomic operation reads, or goes right after, where that need not be
/// the newest. It also keeps histories from growing without end.
class StaleAccesses : Part {
public:
  struct Choice {
    Store* store = nullptr;
    bool is_from_summary = false; // so it only gives its value
  };

  StaleAccesses(const Surroundings& around, const Outlook& outlook)
      : Part(around), outlook_(outlook) {}

  /// An unreduced step does not choose: its transition says how far behind it is. That
  /// becomes 0 if it can be done.
  void begin_step(Transition& transition) { transition_ = &transition; }

  /// Null unless this access is to be kept.
  History* history_for(const AtomicUse& use, AtomicHabits habits, bool is_shared);
  /// The search runs the step again for each answer.
  Choice choose(const AtomicUse& use, History& history, AtomicHabits habits);
  void after_store(History& history, AtomicHabits habits);

  /// A compare-and-exchange may find that an old address is the same as a new one.
  void compare_addresses(const AtomicUse& use, Word old);
  /// What the operation would be, if it read this value from this store.
  [[nodiscard]] MemoryModel::Access access_for(const AtomicUse& use, Word old, History* history,
                                               Store* store) const;

  /// Whether this schedule has read from a summary, and so may be no real one.
  [[nodiscard]] bool has_used_a_summary() const { return has_used_a_summary_ != 0; }
  /// Part of the state, since the pool's properties no longer apply.
  [[nodiscard]] bool has_a_pool_lagged() const { return has_a_pool_lagged_ != 0; }

private:
  [[nodiscard]] bool is_possible(const AtomicUse& use, History& history, Store& store) const;
  [[nodiscard]] bool is_like_the_next(const History& history, const Store& store) const;
  [[nodiscard]] Store& follow_schedule(History& history) const;
  Choice choose_freely(const AtomicUse& use, History& history, AtomicHabits habits);
  void add_summary(const AtomicUse& use, History& history, const Store& window);
  [[nodiscard]] bool can_read_summary(const AtomicUse& use, History& history, Store& store);
  void note_lag(const Store& store);

  const Outlook& outlook_;
  Transition* transition_ = nullptr;
  std::vector<Choice> choices_;
  Word has_used_a_summary_ = 0;
  Word has_a_pool_lagged_ = 0;
};

} // namespace ctlpool::engine::cached
