#pragma once

#include <mutex>

#include "ctlpool/scope_exit.hpp"
#include "ctlpool/shim.hpp"

// Interruptible waiting, built from a few primitives so that a checker can supply its own:
//
//   Atomic<int>, Deadline, deadline_after, has_passed    as in a shim
//   Semaphore                 release(), and acquire(deadline), which is false on a time-out
//   spin_until(count)         polls a bounded number of times; returns whether count() left 0
//   current_parker()          the calling thread's Parker
namespace ctlpool::native {

/// Where one thread sleeps. Its interrupt flag shares a word with the wake-up, so one
/// compare-and-set both raises the flag and learns whether the thread must be woken.
template <class Primitives> class Parker {
public:
  using Semaphore = typename Primitives::Semaphore;

  void interrupt() {
    if (raise(interrupt_bit)) wake_up_.release();
  }

  /// Gives a permit. If the owner is asleep, it stays so until the caller releases the result.
  [[nodiscard]] Semaphore* permit() { return raise(permit_bit) ? &wake_up_ : nullptr; }

  [[nodiscard]] bool is_interrupted() const { return (bits_.load() & interrupt_bit) != 0; }

  Semaphore& semaphore() { return wake_up_; }

  /// For the owner only.
  bool clear_interrupt() { return clear(interrupt_bit); }

  /// For the owner only. Waits for a permit or an interrupt, and is false if neither comes in time.
  /// Uses up the permit and leaves the interrupt.
  bool park(typename Primitives::Deadline deadline) {
    if (!Primitives::spin_until([this] { return bits_.load() != 0; })) return sleep(deadline);
    clear(permit_bit);
    return true;
  }

  /// park() with no spinning first.
  bool sleep(typename Primitives::Deadline deadline) {
    if (bits_.compare_and_set(0, asleep_bit)) {
      detail::ScopeExit if_cancelled([this] { wake_alone(); });
      const bool timed_out = !wake_up_.acquire(deadline) && wake_alone();
      if_cancelled.release();
      if (timed_out) return false;
    }
    clear(permit_bit);
    return true;
  }

private:
  static constexpr int interrupt_bit = 1;
  static constexpr int permit_bit = 2;
  static constexpr int asleep_bit = 4; // only ever set alone

  /// Ends a sleep that no release has ended. Fails if someone saw us asleep just in time, and then
  /// takes their release, which must not be left for the next sleep.
  bool wake_alone() {
    if (bits_.compare_and_set(asleep_bit, 0)) return true;
    wake_up_.acquire(Primitives::deadline_after(forever));
    return false;
  }

  /// Returns whether the owner was asleep.
  bool raise(int bit) {
    int old = bits_.load();
    while (!bits_.compare_and_set(old, (old | bit) & ~asleep_bit)) old = bits_.load();
    return old == asleep_bit;
  }

  bool clear(int bit) {
    if ((bits_.load() & bit) == 0) return false;
    bits_.add(-bit); // nobody else lowers a bit
    return true;
  }

  typename Primitives::template Atomic<int> bits_{0};
  Semaphore wake_up_;
};

/// Links waiters that live on their threads' stacks, through their members `older` and `newer`.
template <class Waiter> class WaiterList {
public:
  [[nodiscard]] Waiter* newest() const { return newest_; }

  void link(Waiter& waiter) {
    waiter.older = newest_;
    if (newest_ != nullptr) newest_->newer = &waiter;
    newest_ = &waiter;
  }

  void unlink(Waiter& waiter) {
    if (waiter.older != nullptr) waiter.older->newer = waiter.newer;
    (newest_ == &waiter ? newest_ : waiter.newer->older) = waiter.older;
    waiter.older = waiter.newer = nullptr;
  }

private:
  Waiter* newest_ = nullptr;
};

/// A list of parked threads, guarded by the mutex that they wait with. The newest is woken first:
/// it may still be spinning, and the oldest are left to reach their keep-alive time.
template <class Primitives> class Condition {
public:
  template <class Mutex>
  Wake wait(std::unique_lock<Mutex>& lock, typename Primitives::Deadline deadline) {
    Waiter waiter{.parker = &Primitives::current_parker()};
    if constexpr (requires { waiter.after_unlock = lock.mutex()->after_unlock(); })
      waiter.after_unlock = lock.mutex()->after_unlock();
    if (!Primitives::has_passed(deadline)) {
      waiters_.link(waiter);
      // A permit can be left over from a notification that met a time-out, hence the loop.
      for (bool in_time = true; in_time;) {
        in_time = park_unlocked(waiter, lock, deadline);
        if (waiter.notified) return Wake::notified;
        if (waiter.parker->is_interrupted()) break;
      }
      waiters_.unlink(waiter);
    }
    return waiter.parker->is_interrupted() ? Wake::interrupted : Wake::timed_out;
  }

  void notify_one() {
    if (waiters_.newest() == nullptr) return;
    Waiter& waiter = *waiters_.newest(); // stays alive, since it needs our mutex to leave wait()
    waiters_.unlink(waiter);
    waiter.notified = true;
    Semaphore* const asleep = waiter.parker->permit();
    if (asleep == nullptr) return;
    // Woken now, it could take our processor only to find the mutex taken.
    if (waiter.after_unlock != nullptr && *waiter.after_unlock == nullptr)
      *waiter.after_unlock = asleep;
    else asleep->release();
  }

  void notify_all() {
    while (waiters_.newest() != nullptr) notify_one();
  }

private:
  using Semaphore = typename Primitives::Semaphore;

  struct Waiter {
    Parker<Primitives>* parker;
    Semaphore** after_unlock = nullptr;
    Waiter* older = nullptr;
    Waiter* newer = nullptr;
    bool notified = false;
  };

  /// If the thread is cancelled here, it leaves with the lock held, as from pthread_cond_wait.
  template <class Lock>
  bool park_unlocked(Waiter& waiter, Lock& lock, typename Primitives::Deadline deadline) {
    lock.unlock();
    detail::ScopeExit if_cancelled([&] {
      lock.lock();
      if (waiter.notified) notify_one(); // it will not act on the one that it got
      else waiters_.unlink(waiter);
    });
    const bool in_time = waiter.parker->park(deadline);
    if_cancelled.release();
    lock.lock();
    return in_time;
  }

  WaiterList<Waiter> waiters_;
};

} // namespace ctlpool::native
