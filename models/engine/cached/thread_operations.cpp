#include <bit>

#include "engine/cached/machine.hpp"

// A mutex holds 0, or the top of its owner's stack less the depth of recursion. The owner is thus a
// pointer, which the fingerprint renames like any other.
namespace ctlpool::engine::cached {

std::optional<int> Machine::holder_of(Address mutex) const {
  const Word owner = *at(mutex);
  if (!cached::in_model(owner) || in_heap(owner)) return std::nullopt;
  return stack_owner(owner);
}

Mover Machine::unless_locks_are_probed(Mover mover) const {
  return facts_.has(Habit::probes_locks) ? Mover::neither : mover;
}

std::uint8_t Machine::guard_of(Address mutex) {
  const bool is_pinned = in_heap(mutex) && heap_.find(mutex)->kind == BlockKind::pinned;
  return is_pinned ? facts_.guard_of(mutex) : 0;
}

void Machine::take(Address mutex) {
  before_write(require_alive(mutex, word_size), mutex, word_size);
  if (*at(mutex) != 0) {
    --*at(mutex);
    return;
  }
  *at(mutex) = stack_top(current_);
  races_.acquire(current_, mutex);
  self().guards_held |= guard_of(mutex);
  ++self().locks_held;
}

void Machine::give_up(Address mutex) {
  before_write(require_alive(mutex, word_size), mutex, word_size);
  if (holder_of(mutex) != current_)
    abort_run(FaultKind::crash, "a thread unlocks a mutex that it does not hold");
  if (++*at(mutex) <= stack_top(current_)) return;
  *at(mutex) = 0;
  release(mutex);
  self().guards_held &= static_cast<std::uint8_t>(~guard_of(mutex));
  --self().locks_held;
}

void Machine::lock(Address mutex, bool recursive) {
  if (peeking_) return;
  require_alive(mutex, word_size);
  const bool reenters = recursive && holder_of(mutex) == current_;
  begin(reenters ? Mover::both : Mover::right,
        {.operation = Operation::lock, .object = mutex, .first = recursive ? 1U : 0U});
  if (!reenters && facts_.has(Habit::probes_locks)) may_commit_ = false;
  take(mutex);
  finish(Operation::lock, mutex);
}

bool Machine::try_lock(Address mutex, bool recursive) {
  if (peeking_) return true;
  facts_.learn(Habit::probes_locks);
  begin(Mover::neither,
        {.operation = Operation::try_lock, .object = mutex, .first = recursive ? 1U : 0U});
  require_alive(mutex, word_size);
  const bool succeeds = *at(mutex) == 0 || (recursive && holder_of(mutex) == current_);
  if (succeeds) take(mutex);
  // A failure tells of the holder's past, and orders nothing.
  else if (program_.mixes_accesses) facts_.learn(Habit::uses_weak_orders);
  finish(Operation::try_lock, mutex, succeeds ? 0 : 1, 1);
  return succeeds;
}

void Machine::unlock(Address mutex) {
  if (peeking_) return;
  require_alive(mutex, word_size);
  const bool is_last = *at(mutex) == stack_top(current_);
  begin(is_last ? unless_locks_are_probed(Mover::left) : Mover::both,
        {.operation = Operation::unlock, .object = mutex});
  give_up(mutex);
  finish(Operation::unlock, mutex);
}

std::uint8_t Machine::own_reasons_to_wake(const Thread& waiter) const {
  const Address flag = waiter.pending.second;
  const bool flagged = flag != 0 && *at<std::uint8_t>(flag) != 0;
  return (flagged ? woken_by_flag : 0) | (waiter.pending.flags != 0 ? woken_by_time_out : 0);
}

WakeReason Machine::choose_reason(std::uint8_t reasons) {
  for (int skipped = choose(std::popcount(reasons)); skipped > 0; --skipped) reasons &= reasons - 1;
  return static_cast<WakeReason>(1U << std::countr_zero(reasons));
}

// A waiter that times out or sees its flag leaves the condition first and takes the lock later.
// Only a notification in between can tell, so the two are one step here, and notify() makes up for
// it by asking whether a waiter had already left.
WakeReason Machine::wait(Address condition, Address mutex, bool timed, Address flag) {
  Request request{Operation::wait, condition, mutex, flag, timed ? 1U : 0U};
  begin(facts_.has(Habit::notifies_without_lock) ? Mover::neither
                                                 : unless_locks_are_probed(Mover::left),
        request);
  require_alive(condition, 1);
  give_up(mutex);
  if (*at(mutex) != 0)
    abort_run(FaultKind::deadlock, "a thread waits on a condition with its mutex held twice");
  finish(Operation::wait, condition);

  request.operation = Operation::wake;
  begin(Mover::right, request);
  if (facts_.has(Habit::probes_locks)) may_commit_ = false;
  take(mutex);
  const std::uint8_t given = std::exchange(self().wake_reasons, 0);
  const std::uint8_t spurious = world_.spurious_wakeups > 0 ? woken_by_notify : 0;
  const WakeReason reason =
      choose_reason(given != 0 ? given : own_reasons_to_wake(self()) | spurious);
  if (given == 0 && reason == woken_by_notify) --world_.spurious_wakeups;
  finish(Operation::wake, condition, std::countr_zero<std::uint8_t>(reason));
  return reason;
}

ThreadSet Machine::waiters_on(Address condition) const {
  ThreadSet waiters;
  for (const int slot : world_.alive.without(current_)) {
    const Thread& thread = threads_[slot];
    if (thread.pending.operation == Operation::wake && thread.pending.object == condition &&
        thread.wake_reasons == 0)
      waiters.add(slot);
  }
  return waiters;
}

void Machine::notify(Address condition, bool all) {
  bool depends_on_a_flag = false;
  for (const int slot : waiters_on(condition)) {
    const Request& wait = threads_[slot].pending;
    if (holder_of(wait.first) != current_) facts_.learn(Habit::notifies_without_lock);
    depends_on_a_flag |= wait.second != 0 && *at<std::uint8_t>(wait.second) == 0;
  }
  if (self().locks_held == 0) facts_.learn(Habit::notifies_without_lock);
  begin(depends_on_a_flag || facts_.has(Habit::notifies_without_lock) ? Mover::neither
                                                                      : Mover::both,
        {.operation = Operation::notify, .object = condition, .first = all ? 1U : 0U});
  require_alive(condition, 1);
  wake_waiters(condition, all);
}

void Machine::wake_waiters(Address condition, bool all) {
  const auto wake = [this](int slot, std::uint8_t reasons) {
    undo_.save(threads_[slot]);
    threads_[slot].wake_reasons = reasons;
  };
  const ThreadSet waiters = waiters_on(condition);
  if (all || waiters.size() == 1) {
    for (const int slot : waiters)
      wake(slot, woken_by_notify | own_reasons_to_wake(threads_[slot]));
  } else if (!waiters.empty()) {
    bool all_may_have_left = true;
    for (const int slot : waiters) all_may_have_left &= own_reasons_to_wake(threads_[slot]) != 0;
    const int target = choose(waiters.size() + (all_may_have_left ? 1 : 0));
    if (target < waiters.size()) wake(waiters.nth(target), woken_by_notify);
    else
      for (const int slot : waiters) wake(slot, own_reasons_to_wake(threads_[slot]));
  }
  finish(Operation::notify, condition, waiters.size());
}

void Machine::spawn(void (*body)(void*), void* argument, Address group) {
  begin(Mover::left, {Operation::spawn, group, reinterpret_cast<Word>(body), address_of(argument)});
  // A new thread inherits its slot's clock, which would hide a race with the thread that just left.
  ThreadSet taken = world_.alive;
  taken.add(world_.last_to_exit);
  // With weak orders no other schedule need show such a race, so no unknown past is inherited.
  taken.add(0);
  while (program_.mixes_accesses && taken.first_absent() < races_.width() &&
         !races_.follows(current_, taken.first_absent()))
    taken.add(taken.first_absent());
  const int slot = taken.first_absent();
  if (slot >= races_.width()) {
    facts_.learn(Habit::needs_many_threads);
    reach_limit("the limit of 31 threads alive at once");
  }
  if (world_.next_block == BlockKind::pinned) world_.next_block = BlockKind::ordinary;
  create_thread(slot, body, argument, group);
  unstarted_.add(slot);
  heap_.publish();
  races_.fork(current_, slot);
  finish(Operation::spawn, slot);
}

ThreadSet Machine::members_of(Address group) const {
  ThreadSet members;
  for (const int slot : world_.alive) {
    if (threads_[slot].group == group) members.add(slot);
  }
  return members;
}

void Machine::join(Address group) {
  begin(Mover::right, {.operation = Operation::join, .object = group});
  may_commit_ = false;
  require_alive(group, 1);
  races_.acquire(current_, group);
  finish(Operation::join, group);
}

void Machine::rest() {
  begin(Mover::right, {.operation = Operation::rest});
  may_commit_ = false;
  finish(Operation::rest, 0);
}

void Machine::retire_group(Address group) {
  if (!members_of(group).empty())
    abort_run(FaultKind::leak, "a thread is never joined: its owner is destroyed while it runs");
}

} // namespace ctlpool::engine::cached
