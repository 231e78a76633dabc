#pragma once

#include <list>
#include <mutex>
#include <utility>

#include "ctlpool/errors.hpp"
#include "ctlpool/shim.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool::detail {

/// Where producers wait, in order of arrival, until a pool may have room for their tasks. Only the
/// first is ever woken, and it wakes the next as it leaves. While nobody waits, each of the pool's
/// two calls costs one load.
template <class Shim> class WaitingRoom {
  struct Waiter {
    typename Shim::Thread* thread = &Shim::Thread::current();
    typename Shim::Condition woken;
    bool may_try = false;
    bool woke_itself = false;
    Task* on_offer = nullptr;
  };

public:
  /// Must follow everything that may let a refused task in, and each shutdown.
  void wake_first() {
    if (count_.load() == 0) return;
    const std::lock_guard lock(mutex_);
    if (waiters_.empty()) return;
    Waiter& first = waiters_.front();
    // Its own attempt gets here if a thread fails to start. Trying again at once would spin.
    if (first.thread == &Shim::Thread::current()) first.woke_itself = true;
    else wake(first);
  }

  /// For a worker that is about to wait on `queue`. A queue that holds nothing has room only once
  /// that wait has begun, when the worker can no longer say so. So it takes the task directly.
  Task hand_over(WorkQueue& queue) {
    if (count_.load() == 0 || !queue.empty()) return {};
    const std::lock_guard lock(mutex_);
    if (waiters_.empty() || waiters_.front().on_offer == nullptr) return {};
    wake(waiters_.front());
    return std::move(*std::exchange(waiters_.front().on_offer, nullptr));
  }

  /// One producer's place in the line.
  class Place {
  public:
    explicit Place(WaitingRoom& room) : room_(room) {
      const std::lock_guard lock(room_.mutex_);
      self_ = room_.waiters_.emplace(room_.waiters_.end());
      self_->may_try = self_ == room_.waiters_.begin();
      room_.count_.add(1); // before the first attempt, so that room made after it wakes us
    }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() {
      const std::lock_guard lock(room_.mutex_);
      const bool was_first = self_ == room_.waiters_.begin();
      room_.waiters_.erase(self_);
      room_.count_.add(-1);
      if (was_first && !room_.waiters_.empty()) wake(room_.waiters_.front());
    }

    /// Lets a worker take `task`, which is not to be touched until await_turn() has ended.
    void offer(Task& task) {
      const std::lock_guard lock(room_.mutex_);
      self_->on_offer = &task;
    }

    /// Returns true when another attempt is worth making or a worker has taken the task, and false
    /// at the deadline. Throws Interrupted, but never once the task has been taken.
    bool await_turn(typename Shim::Deadline deadline) {
      std::unique_lock lock(room_.mutex_);
      Wake wake = Wake::notified;
      while (!self_->may_try && wake == Wake::notified) wake = self_->woken.wait(lock, deadline);
      self_->on_offer = nullptr;
      self_->woke_itself = false;
      if (std::exchange(self_->may_try, false)) return true;
      if (Shim::Thread::interrupted()) throw Interrupted();
      return false;
    }

    /// Whether the attempt since await_turn() gave a place in the worker count back.
    [[nodiscard]] bool failed_to_start_a_thread() const { return self_->woke_itself; }

  private:
    WaitingRoom& room_;
    typename std::list<Waiter>::iterator self_;
  };

private:
  static void wake(Waiter& waiter) {
    waiter.may_try = true;
    waiter.woken.notify_one();
  }

  typename Shim::template Atomic<int> count_{0};
  typename Shim::Mutex mutex_;
  std::list<Waiter> waiters_; // under mutex_; only its own thread uses a waiter's woke_itself
};

} // namespace ctlpool::detail
