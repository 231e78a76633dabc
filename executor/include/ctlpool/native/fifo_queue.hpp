#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <mutex>
#include <utility>
#include <vector>

#include "ctlpool/native/idle_takers.hpp"
#include "ctlpool/native/spin_credit.hpp"
#include "ctlpool/native/task_stream.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool::native {

/// Whether a shim's threads wait on parkers, and not on a condition of the shim's own.
template <class Shim>
inline constexpr bool waits_on_parkers = requires {
  requires std::same_as<typename Shim::Condition, Condition<typename Shim::Primitives>>;
};

/// Behaves as the FifoQueue of queues.hpp, but an offer takes no lock. All other calls take one.
/// Of the shim it needs what Parker does, a Counter, Atomic's exchange(), Spinning and watch().
template <class Shim, std::size_t SmallestBlock = 32> class FifoQueue : public WorkQueue {
public:
  explicit FifoQueue(std::size_t capacity = unbounded, std::size_t reserved = 4)
      : capacity_(detail::checked_capacity(capacity)),
        tasks_(capacity, std::max<std::size_t>(reserved, 1)) {}

  bool offer(Task& task) override {
    if (!tasks_.push(task)) return false;
    idle_.call();
    return true;
  }

  Taken take(Duration timeout) override {
    Lock lock(mutex_);
    if (Shim::Thread::interrupted()) return {};
    if (tasks_.empty()) return Wait(*this, lock).for_task(Shim::deadline_after(timeout));
    return {.task = take_oldest()};
  }

  Task poll() override {
    const std::lock_guard lock(mutex_);
    return tasks_.empty() ? Task() : tasks_.pop();
  }

  Task remove(TaskId id) override {
    const std::lock_guard lock(mutex_);
    return tasks_.extract(id);
  }

  std::vector<Task> remove_if(bool (*matches)(Task&)) override {
    const std::lock_guard lock(mutex_);
    return tasks_.extract_if(matches);
  }

  std::vector<TaskId> ids() override {
    const std::lock_guard lock(mutex_);
    return tasks_.ids();
  }

  std::size_t size() override {
    const std::lock_guard lock(mutex_);
    return tasks_.size();
  }

  std::size_t remaining_capacity() override { return capacity_ - size(); }

private:
  using Lock = std::unique_lock<typename Shim::Mutex>;
  using Deadline = typename Shim::Deadline;
  using Spinning = typename Shim::Spinning;
  using Role = typename IdleTakers<Shim>::Role;

  /// One thread's wait for a task. It gives up the lock at its end, however that comes.
  class Wait {
  public:
    Wait(FifoQueue& queue, Lock& lock) : queue_(queue), lock_(lock) {}
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;
    ~Wait() {
      if (!lock_.owns_lock()) lock_.lock();
      unlock_as(Role::none);
    }

    Taken for_task(Deadline deadline) {
      for (bool may_poll = true; !Shim::has_passed(deadline);) {
        may_poll = may_poll && Spinning::yields_before_parking > 0;
        if (may_poll && queue_.idle_.took_last(taker_)) may_poll = spin();
        else if (may_poll && queue_.idle_.needs_stand_by()) may_poll = stand_by(deadline);
        else may_poll = sleep(deadline);
        lock_.lock();
        if (Shim::Thread::interrupted()) return {};
        if (!queue_.tasks_.empty()) return {.task = queue_.take_oldest()};
      }
      return {.timed_out = true};
    }

  private:
    // The three ways to wait. Each gives up the lock, and says whether to go on polling if
    // there is no task after all.

    /// For the thread that took the last task, and so has the queue in its cache.
    bool spin() {
      const Position seen = queue_.tasks_.departed();
      const Position streak = seen - std::exchange(queue_.departed_at_spin_, seen);
      unlock_as(Role::awake);
      fall_behind<Spinning>(streak);
      return Shim::spin_until([&] { return queue_.tasks_.arrived() - seen; });
    }

    /// For one other thread, as long as the tasks come fast and are taken without it. Asleep, it
    /// would be woken for each of them in vain.
    bool stand_by(Deadline deadline) {
      unlock_as(Role::standing_by);
      for (;;) {
        const Traffic traffic = Shim::watch([this] {
          const Position departed = queue_.tasks_.departed();
          return Progress{.taken = departed, .has_backlog = queue_.tasks_.arrived() > departed};
        });
        if (traffic != Traffic::flowing) return traffic == Traffic::backed_up;
        const Deadline next_look = Shim::deadline_after(Spinning::nap);
        if (taker_.parker.sleep(std::min(deadline, next_look)) || deadline <= next_look)
          return true;
      }
    }

    bool sleep(Deadline deadline) {
      unlock_as(Role::asleep);
      return taker_.parker.sleep(deadline);
    }

    void unlock_as(Role role) {
      const bool must_call = queue_.idle_.change(taker_, role) && !queue_.tasks_.empty();
      lock_.unlock();
      if (must_call) queue_.idle_.call();
    }

    FifoQueue& queue_;
    Lock& lock_;
    typename IdleTakers<Shim>::Taker taker_;
  };

  Task take_oldest() {
    idle_.note_take();
    return tasks_.pop();
  }

  const std::size_t capacity_;
  TaskStream<Shim, SmallestBlock> tasks_; // its consumer is whoever holds mutex_
  IdleTakers<Shim> idle_;
  typename Shim::Mutex mutex_;
  Position departed_at_spin_ = 0; // under mutex_
};

} // namespace ctlpool::native
