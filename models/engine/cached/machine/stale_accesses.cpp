#include "engine/cached/machine/stale_accesses.hpp"

#include <algorithm>

#include "engine/cached/threads/host_scope.hpp"
#include "engine/call_stack.hpp"

namespace ctlpool::engine::cached {
namespace {

/// A history that is longer than this, with no more values than that, is summarised.
constexpr int longest_without_summary = 6;
constexpr std::size_t most_values_that_repeat = 3;
constexpr std::size_t most_values_in_a_summary = 8;

/// The values of a stretch of a history, as far as there are few.
class FewValues {
public:
  void add(Word value) {
    if (count_ == values_.size() || std::ranges::count(std::span(values_).first(count_), value) > 0)
      return;
    values_.at(count_++) = value;
  }
  [[nodiscard]] std::size_t count() const { return count_; }

private:
  std::array<Word, most_values_in_a_summary + 1> values_{};
  std::size_t count_ = 0;
};

} // namespace

History* StaleAccesses::history_for(const AtomicUse& use, AtomicHabits habits, bool is_shared) {
  const AtomicAccess access = use.access;
  const bool is_own = access.may_lag();
  const bool may_lag = is_shared && assumptions_.keeps_history(habits);
  const bool is_in_sc_order = is_shared && (is_own || access.order == MemoryOrder::seq_cst);
  if (!execution_.mode().unreduced && !may_lag &&
      !(is_in_sc_order && memory_.model.follows_sc_order))
    return nullptr;
  Histories& histories = memory_.model.histories;
  if (History* const history = histories.find(use.atomic, access.size)) return history;
  // A shared_ptr loads both of its counts at once, and a futex may be half of an atomic.
  if (!is_own && access.kind == AtomicKind::load && access.order != MemoryOrder::seq_cst)
    return nullptr;
  if (may_lag && histories.overlaps_another(use.atomic, access.size))
    assumptions_.note_gap({"atomic operations of different sizes on the same bytes, to which the "
                           "memory model gives no meaning; --memory-model sc accepts them",
                           ""});
  return &histories.start(use.atomic, access.size);
}

MemoryModel::Access StaleAccesses::access_for(const AtomicUse& use, Word old, History* history,
                                              Store* store) const {
  const AtomicAccess access = use.access;
  const bool fails = access.kind == AtomicKind::compare_exchange && old != use.expected;
  const MemoryOrder order = fails ? access.failure_order : access.order;
  return {.thread = threads_.current(),
          .atomic = use.atomic,
          .size = access.size,
          .order = order,
          .reads = access.kind != AtomicKind::store,
          .writes = access.kind != AtomicKind::load && !fails,
          .history = history,
          .store = store,
          .is_in_sc_order = access.author == Author::program || order == MemoryOrder::seq_cst};
}

bool StaleAccesses::is_possible(const AtomicUse& use, History& history, Store& store) const {
  if (store.newer == nullptr) return true;
  const MemoryModel::Access access = access_for(use, store.value, &history, &store);
  return !(access.writes && store.newer->is_update) && memory_.model.allows(access);
}

/// Then a thread loses nothing by reading the next instead.
bool StaleAccesses::is_like_the_next(const History& history, const Store& store) const {
  return history.only_repeats(*store.newer) && !store.newer->is_in_sc_order &&
         !memory_.model.sc_order.has_a_fence() &&
         store.released == memory_.model.histories.released_by(history, *store.newer);
}

/// If the two are one address, every copy of it changes, which the compiler must not overlook.
void StaleAccesses::compare_addresses(const AtomicUse& use, Word old) {
  if (use.access.kind != AtomicKind::compare_exchange || use.access.size != word_size) return;
  memory_.addresses.stand_in(old, use.expected, false);
  asm volatile("" : : "r"(&use) : "memory");
}

/// The newest store, if the one that the transition names is out of reach.
Store& StaleAccesses::follow_schedule(History& history) const {
  const VectorClock& clock = memory_.clocks.of(threads_.current());
  Store* store = history.newest;
  for (int left = transition_->behind; left > 0; --left) {
    if (store == history.oldest || memory_.model.histories.is_seen_by(*store, clock))
      return *history.newest;
    store = store->older;
  }
  return *store;
}

/// A summary gives values and takes none, so a store that could go into it ends its use.
bool StaleAccesses::can_read_summary(const AtomicUse& use, History& history, Store& store) {
  const MemoryModel::Access access = access_for(use, store.value, &history, &store);
  if (access.writes && store.newer->is_update) return false;
  const bool changes = access.writes && (!access.reads || value_after(use.access, store.value,
                                                                      use.operand) != store.value);
  if (changes) assumptions_.refute(Assumption::summaries_suffice);
  return !changes;
}

void StaleAccesses::add_summary(const AtomicUse& use, History& history, const Store& window) {
  FewValues values;
  for (Store* store = window.older; store != history.oldest->older; store = store->older) {
    if (!can_read_summary(use, history, *store)) continue;
    const std::size_t before = values.count();
    values.add(store->value);
    if (values.count() > before) choices_.push_back({store, true});
  }
}

void StaleAccesses::note_lag(const Store& store) {
  int behind = 0;
  for (const Store* later = store.newer; later != nullptr; later = later->newer) ++behind;
  execution_.note_stale_access(behind);
  transition_->behind = 0;
}

StaleAccesses::Choice StaleAccesses::choose_freely(const AtomicUse& use, History& history,
                                                   AtomicHabits habits) {
  const int thread = threads_.current();
  if (!assumptions_.keeps_history(habits)) return {history.newest};
  Store& reach = outlook_.reach_of(thread, memory_.clocks.of(thread), history, habits);
  if (&reach == history.newest) return {history.newest};
  const Outlook::Window window = outlook_.window_of(history, habits, reach);
  {
    const HostScope host;
    choices_.assign(1, {history.newest});
    for (Store* store = history.newest; store != window.oldest;) {
      store = store->older;
      if (!is_like_the_next(history, *store) && is_possible(use, history, *store))
        choices_.push_back({store});
    }
    if (window.has_summary) add_summary(use, history, *window.oldest);
  }
  return choices_[execution_.choose_unrecorded(static_cast<int>(choices_.size()))];
}

StaleAccesses::Choice StaleAccesses::choose(const AtomicUse& use, History& history,
                                            AtomicHabits habits) {
  if (!use.access.may_lag()) return {history.newest};
  const Choice choice = execution_.mode().unreduced ? Choice{&follow_schedule(history)}
                                                    : choose_freely(use, history, habits);
  Store& store = *choice.store;
  if (&store == history.newest) return choice;
  const Word expected = use.expected;
  const Word old = store.value;
  compare_addresses(use, old);
  const bool is_still_possible = choice.is_from_summary ? can_read_summary(use, history, store)
                                                        : is_possible(use, history, store);
  // A schedule must name the store even if the comparison has ruled it out, so as to repeat that.
  if (is_still_possible || use.expected != expected || store.value != old) note_lag(store);
  if (!is_still_possible) return {history.newest};
  if (choice.is_from_summary && !has_used_a_summary()) {
    undo_.save(has_used_a_summary_);
    has_used_a_summary_ = 1;
  }
  if (use.access.author == Author::pool && !has_a_pool_lagged()) {
    undo_.save(has_a_pool_lagged_);
    has_a_pool_lagged_ = 1;
  }
  if (store.is_undefined != 0 && use.access.kind != AtomicKind::store)
    execution_.fail(FaultKind::uninitialised_read,
                    "an atomic operation reads the value from before the first store");
  return choice;
}

void StaleAccesses::after_store(History& history, AtomicHabits habits) {
  if (execution_.mode().unreduced) return;
  if (!assumptions_.keeps_history(habits))
    return memory_.model.histories.forget_before(history, *history.newest);
  Store& reach = outlook_.reach_of_all(history, habits, threads_.current());
  // A summary has all since it began, so it does not depend on how far back in it a thread is.
  const bool has_summary = outlook_.window_of(history, habits, reach).has_summary;
  if (!has_summary) memory_.model.histories.forget_before(history, reach);
  int length = 0;
  FewValues values;
  for (const Store* store = history.oldest; store != nullptr; store = store->newer) {
    length += store == history.oldest || !history.only_repeats(*store) ? 1 : 0;
    values.add(history.value_of(*store));
  }
  if (assumptions_.summarises(habits)) {
    if (values.count() > most_values_in_a_summary)
      assumptions_.refute(Assumption::summaries_suffice);
  } else if (length > assumptions_.longest_history() &&
             assumptions_.holds(Assumption::histories_are_short)) {
    const HostScope host;
    assumptions_.note_long_history(capture_call_stack());
  } else if (length > longest_without_summary && values.count() <= most_values_that_repeat &&
             program_.mixes_accesses) { // a scenario lists its outcomes, to which a summary may add
    memory_.accesses.note_habits(history.atomic, history.size, AtomicHabits(AtomicHabits::repeats));
  }
}

} // namespace ctlpool::engine::cached
