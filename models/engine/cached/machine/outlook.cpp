#include "engine/cached/machine/outlook.hpp"

namespace ctlpool::engine::cached {

VectorClock Outlook::clock_of(int slot) const {
  VectorClock clock = memory_.clocks.of(slot);
  const auto acquire = [&](Address object) {
    if (const VectorClock* const released = memory_.races.find_released(object))
      memory_.clocks.join(clock, *released);
  };
  const Pending& pending = threads_[slot].pending;
  if (pending.operation == Operation::lock) acquire(pending.as<MutexUse>().mutex);
  if (pending.operation == Operation::wake && pending.as<Wait>().mutex != 0)
    acquire(pending.as<Wait>().mutex);
  if (pending.operation != Operation::join) return clock;
  const Address group = pending.as<Join>().group;
  if (group != 0) acquire(group);
  for (const int member : group != 0 ? threads_.members_of(group) : threads_.alive())
    memory_.clocks.join(clock, memory_.clocks.of(member));
  return clock;
}

Store& Outlook::reach_of(int slot, const VectorClock& clock, const History& history,
                         AtomicHabits habits) const {
  const Histories& histories = memory_.model.histories;
  const ScOrder& order = memory_.model.sc_order;
  const ScOrder::Event* const last =
      habits.has_only_seq_cst() ? order.trail_of(slot).last : nullptr;
  const auto is_seen = [&](const Store& store) {
    return histories.is_seen_by(store, clock) ||
           (last != nullptr && ScOrder::binds_access(last->before, store));
  };
  if (!order.has_a_fence()) return history.newest_that(is_seen);
  ScOrder::Before fences;
  order.add_fences(fences, clock);
  return history.newest_that(
      [&](const Store& store) { return is_seen(store) || order.binds_follower(fences, store); });
}

Store& Outlook::reach_of_all(const History& history, AtomicHabits habits, int running) const {
  Store* oldest = history.newest;
  for (const int slot : threads_.alive()) {
    if (oldest == history.oldest) break;
    Store& reach =
        reach_of(slot, slot == running ? memory_.clocks.of(slot) : clock_of(slot), history, habits);
    const Store* later = &reach;
    while (later != nullptr && later != oldest) later = later->newer;
    if (later != nullptr) oldest = &reach;
  }
  return *oldest;
}

Outlook::Window Outlook::window_of(const History& history, AtomicHabits habits,
                                   Store& reach) const {
  const bool is_summarised = assumptions_.summarises(habits);
  int room = assumptions_.longest_window(habits);
  Store& oldest = history.newest_that([&](const Store& store) {
    return &store == &reach || (!history.only_repeats(store) && --room == 0);
  });
  return {&oldest, is_summarised && &oldest != &reach};
}

bool Outlook::is_current(const History& history) const {
  const Block* const block = memory_.heap.find(history.atomic);
  return (block != nullptr ? block->live != 0 : in_stacks(history.atomic)) &&
         memory_.model.histories.find(history.atomic, history.size) == &history;
}

} // namespace ctlpool::engine::cached
