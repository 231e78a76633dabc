#include "engine/cached/reduce/assumptions.hpp"

#include <algorithm>

namespace ctlpool::engine::cached {

void Assumptions::give_up_newest_only(bool inverts_seq_cst) {
  if (rules_.model == MemoryRules::Model::sc) return;
  // The argument by which races show without a history of accesses knows of no stale load.
  refute(Assumption::communication_synchronises);
  refute(Assumption::loads_see_the_newest);
  std::atomic_thread_fence(std::memory_order_seq_cst); // another process may be noting a fence
  if (inverts_seq_cst || !holds(Assumption::no_fence_is_seq_cst))
    refute(Assumption::sc_order_is_the_schedule);
}

void Assumptions::note_fence(MemoryOrder order) {
  if (acquires(order)) refute(Assumption::no_fence_acquires);
  if (order != MemoryOrder::seq_cst) return;
  refute(Assumption::no_fence_is_seq_cst);
  if (!holds(Assumption::loads_see_the_newest)) refute(Assumption::sc_order_is_the_schedule);
}

// Each use beside other threads loses some bit, unless it holds all the locks that have one. So
// nothing rests on a lockset that has lost none.
bool Assumptions::gives_up_unused(WordUsage& usage) {
  const auto index = static_cast<std::size_t>(&usage - known_->words.data());
  Word unused = 0;
  return known_->hopes_for_no_locks && index - fixed_words < class_words &&
         std::atomic_ref(known_->locks.back()).load() == 0 &&
         std::atomic_ref(usage.lost_locks).compare_exchange_strong(unused, ~Word{0});
}

void Assumptions::add_type(TypeUsage& usage, Word ones, Word zeros) {
  std::atomic_ref(usage.ones).fetch_or(ones);
  const Word all_zeros = std::atomic_ref(usage.zeros).fetch_or(zeros) | zeros;
  const Word differences = std::atomic_ref(usage.ones).load() & all_zeros;
  Word mixed = 0;
  for (Word byte = 0xff; byte != 0; byte <<= 8U) mixed |= (differences & byte) != 0 ? byte : 0;
  learn(usage.mixed, mixed);
}

void Assumptions::add_habits(WordUsage& usage, Word bytes, Word wanted) {
  const Word known = std::atomic_ref(usage.habits).fetch_or(wanted);
  const AtomicHabits before = AtomicHabits::in(known & bytes);
  const AtomicHabits after = AtomicHabits::in((known | wanted) & bytes);
  if (after.tells_without_order()) refute(Assumption::communication_synchronises);
  if (after.may_invert_seq_cst() || after.has(AtomicHabits::weak | AtomicHabits::may_lag))
    give_up_newest_only(after.may_invert_seq_cst());
  const auto effects_of = [this](AtomicHabits habits) {
    return std::array{keeps_history(habits), moves_stale_accesses(habits), summarises(habits),
                      keeps_history(habits) && habits.has_only_seq_cst()};
  };
  const bool is_newly_contended = (wanted & ~known & AtomicHabits::contended * each_byte) != 0;
  if (is_newly_contended || effects_of(before) != effects_of(after)) invalidate();
}

int Assumptions::longest_window(AtomicHabits habits) const {
  constexpr int before_a_summary = 4;
  constexpr int past_the_cap = 3; // enough for most faults, and few enough to end soon
  if (summarises(habits)) return before_a_summary;
  return holds(Assumption::histories_are_short) ? INT32_MAX : rules_.history.value_or(past_the_cap);
}

void Assumptions::note_long_history(const CallStack& place) {
  auto& kept = known_->place_of_long_history;
  kept = {};
  std::copy_n(place.begin(), std::min(place.size(), kept.size()), kept.begin());
  refute(Assumption::histories_are_short);
}

CallStack Assumptions::place_of_long_history() const {
  const auto& kept = known_->place_of_long_history;
  return {kept.begin(), std::ranges::find(kept, 0)};
}

} // namespace ctlpool::engine::cached
