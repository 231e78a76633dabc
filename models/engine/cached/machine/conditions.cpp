#include "engine/cached/machine/conditions.hpp"

#include <semaphore.h>

#include <bit>
#include <utility>

namespace ctlpool::engine::cached {

WakeReason Conditions::choose_reason(std::uint8_t reasons) {
  for (int skipped = execution_.choose(std::popcount(reasons)); skipped > 0; --skipped)
    reasons &= reasons - 1;
  return static_cast<WakeReason>(1U << std::countr_zero(reasons));
}

// A waiter that times out or sees its flag leaves the condition first and takes the lock later.
// Only a notification in between can tell, so the two are one step here, and notify() makes up for
// it by asking whether a waiter had already left.
WakeReason Conditions::wait(const Wait& wait) {
  memory_.accesses.use_in_passing(wait.condition, 1);
  memory_.accesses.use_in_passing(wait.mutex, word_size);
  memory_.accesses.note_waiting(wait.flag, 1);
  mutexes_.note_contention(wait.mutex);
  execution_.begin(assumptions_.holds(Assumption::notifiers_hold_the_lock)
                       ? mutexes_.mover_for_giving_up()
                       : Mover::neither,
                   Operation::wait, wait);
  memory_.accesses.require_alive(wait.condition, 1);
  for (const int slot : waiters_on(wait.condition)) {
    if (wait_of(slot).mutex != wait.mutex && !wait.takes_any_mutex)
      execution_.fail(FaultKind::crash, "two threads wait on one condition with different mutexes");
  }
  mutexes_.give_up(wait.mutex);
  if (!Mutexes::is_free(wait.mutex))
    execution_.fail(FaultKind::deadlock, "a thread waits on a condition with its mutex held twice");
  execution_.finish(Operation::wait, wait.condition);

  execution_.begin(mutexes_.mover_for_taking(), Operation::wake, wait);
  mutexes_.take(wait.mutex);
  return end_wait(wait);
}

// On Linux a wait on a futex ends spuriously only by a stray wake-up, which was meant for a lock
// that had the address before. No lock has been in a global that is too small for one.
bool Conditions::is_safe_from_strays(Address futex) const {
  const Block* const block = memory_.heap.find(futex);
  return block != nullptr && block->storage == Storage::global && block->size < sizeof(sem_t);
}

WakeReason Conditions::end_wait(const Wait& wait) {
  const std::uint8_t given = std::exchange(threads_.self().wake_reasons, 0);
  const std::uint8_t spurious =
      wait.may_end_spuriously && spurious_.can_happen() ? woken_by_notify : 0;
  const WakeReason reason =
      choose_reason(given != 0 ? given : own_reasons_to_wake(wait) | spurious);
  if (given == 0 && reason == woken_by_notify)
    spurious_.note_one(wait.mutex == 0 && is_safe_from_strays(wait.condition));
  if (given == 0 && reason == woken_by_time_out && !program_.time_outs_are_progress)
    execution_.note_luck();
  if (reason == woken_by_flag) memory_.model.acquire(threads_.current(), wait.flag);
  execution_.finish(Operation::wake, wait.condition, std::countr_zero<std::uint8_t>(reason));
  return reason;
}

ThreadSet Conditions::waiters_on(Address condition, bool is_shared) const {
  ThreadSet waiters;
  for (const int slot : threads_.waiting().without(threads_.current())) {
    if (wait_of(slot).condition == condition && wait_of(slot).is_shared == is_shared &&
        threads_[slot].wake_reasons == 0)
      waiters.add(slot);
  }
  return waiters;
}

bool Conditions::has_waiters(Address condition) const {
  for (const int slot : waiters_on(condition)) {
    if ((own_reasons_to_wake(wait_of(slot)) & woken_by_flag) == 0) return true;
  }
  return false;
}

void Conditions::notify(const Notification& notification) {
  memory_.accesses.use_in_passing(notification.condition, 1);
  bool holds_the_lock = threads_.self().locks_held != 0;
  bool depends_on_a_flag = false;
  for (const int slot : waiters_on(notification.condition)) {
    const Wait& wait = wait_of(slot);
    holds_the_lock &= wait.mutex != 0 && Mutexes::holder_of(wait.mutex) == threads_.current();
    depends_on_a_flag |= wait.flag != 0 && *at<std::uint8_t>(wait.flag) == 0;
  }
  if (!holds_the_lock) assumptions_.refute(Assumption::notifiers_hold_the_lock);
  const bool commutes =
      !depends_on_a_flag && assumptions_.holds(Assumption::notifiers_hold_the_lock);
  execution_.begin(commutes ? Mover::both : Mover::neither, Operation::notify, notification);
  memory_.accesses.require_alive(notification.condition, 1);
  for (const int slot : waiters_on(notification.condition)) {
    if (wait_of(slot).mutex == 0) continue;
    // Without the mutex it orders nothing. That matters only if the waiter needs it to wake.
    if (Mutexes::holder_of(wait_of(slot).mutex) != threads_.current() && !spurious_.are_unlimited())
      memory_.note_unordered_communication();
  }
  wake_waiters(notification);
}

ThreadSet Conditions::wake_waiters(const Notification& notification) {
  ThreadSet notified;
  const auto wake = [&](int slot, std::uint8_t reasons) {
    if ((reasons & woken_by_notify) != 0) notified.add(slot);
    threads_.edit(slot).wake_reasons = reasons;
  };
  const ThreadSet waiters = waiters_on(notification.condition, notification.is_shared);
  if (notification.wakes_all || waiters.size() == 1) {
    for (const int slot : waiters) wake(slot, woken_by_notify | own_reasons_to_wake(wait_of(slot)));
  } else if (!waiters.empty()) {
    bool all_may_have_left = true;
    for (const int slot : waiters) all_may_have_left &= own_reasons_to_wake(wait_of(slot)) != 0;
    const int target = execution_.choose(waiters.size() + (all_may_have_left ? 1 : 0));
    if (target < waiters.size()) wake(waiters.nth(target), woken_by_notify);
    else
      for (const int slot : waiters) wake(slot, own_reasons_to_wake(wait_of(slot)));
  }
  execution_.finish(Operation::notify, notification.condition, waiters.size());
  return notified;
}

std::optional<WakeReason> Conditions::sleep_on(const ValueTest& test, bool may_end_spuriously) {
  memory_.accesses.note_waiting(test.atomic, test.size);
  execution_.begin(Mover::neither, Operation::wait, test);
  memory_.accesses.require_alive(test.atomic, test.size);
  if (!test.holds()) return std::nullopt;
  execution_.finish(Operation::wait, test.atomic);

  const Wait wait{.condition = test.atomic,
                  .is_timed = test.is_timed,
                  .may_end_spuriously = may_end_spuriously,
                  .is_shared = test.is_shared};
  execution_.begin(Mover::neither_and_first, Operation::wake, wait);
  return end_wait(wait);
}

void Conditions::wake_sleepers(const Notification& notification) {
  execution_.begin(Mover::neither, Operation::notify, notification);
  wake_waiters(notification);
}

// The kernel's lock on the futex orders a waker and each sleeper that it wakes, both ways.
int Conditions::wake_futex(const Notification& notification) {
  execution_.begin(Mover::neither, Operation::notify, notification);
  const ThreadSet woken = wake_waiters(notification);
  for (const int slot : woken) {
    threads_.edit(slot).wake_reasons = woken_by_notify; // one that timed out would not be counted
    memory_.heap.publish();
    memory_.model.begin_event(threads_.current(), 0);
    memory_.clocks.meet(threads_.current(), slot);
  }
  // This schedule has had a wake-up that futex(2) warns of and that Linux cannot give. A program
  // that then repeats this call until it has woken somebody does not really hang.
  if (woken.empty() && spurious_.has_left_a_futex()) execution_.excuse_looping();
  return woken.size();
}

} // namespace ctlpool::engine::cached
