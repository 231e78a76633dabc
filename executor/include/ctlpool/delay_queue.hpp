#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <vector>

#include "ctlpool/platform.hpp"
#include "ctlpool/shim.hpp"
#include "ctlpool/task_heap.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool {

/// A shim whose deadlines are the points of a steady std::chrono clock. The last never comes.
template <class S>
concept ClockedShim = ShimConcept<S> && requires {
  { S::Deadline::clock::now() } -> std::same_as<typename S::Deadline>;
};

namespace detail {

/// A negative delay counts as none, and one that the clock cannot show as forever.
template <class Time> Time time_after(Time start, std::chrono::nanoseconds delay) {
  if (delay.count() <= 0) return start;
  return delay < Time::max() - start ? start + delay : Time::max();
}

} // namespace detail

/// Java's DelayedWorkQueue: it has no bound, and gives a task out only once that is due. Tasks with
/// equal times leave in the order in which they came.
///
/// One taker, the leader, sleeps until the first task is due. The others follow: they wait for the
/// leader's place, and whoever leaves that place empty calls one of them.
template <class Shim = NativeShim> class DelayQueue : public WorkQueue {
public:
  using Time = typename Shim::Deadline;

  static Time now() {
    static_assert(ClockedShim<Shim>);
    return Time::clock::now();
  }

  /// The task is due at once.
  bool offer(Task& task) override {
    offer_after(task, std::chrono::nanoseconds(0));
    return true;
  }

  void offer_after(Task& task, Duration delay) {
    detail::Ticket ticket;
    offer_at(task, detail::time_after(now(), delay), ticket, /*is_periodic=*/false);
  }

  /// From here on, only the queue may touch the ticket.
  void offer_at(Task& task, Time time, detail::Ticket& ticket, bool is_periodic) {
    const std::lock_guard lock(mutex_);
    tasks_.push(task, time, ticket, is_periodic);
    if (!leader_.exists) leader_wanted_.notify_one();
    else if (time < leader_.wakes_by) first_changed_.notify_one();
  }

  Taken take(Duration timeout) override {
    const Time deadline = Shim::deadline_after(timeout);
    std::unique_lock lock(mutex_);
    const Successor successor{*this};
    for (bool timed_out = false;;) {
      if (Shim::Thread::interrupted()) return {};
      const std::chrono::nanoseconds delay = first_delay();
      if (delay.count() <= 0) return {.task = tasks_.pop()};
      if (timed_out) return {.timed_out = true};
      if (tasks_.empty() || leader_.exists)
        timed_out = leader_wanted_.wait(lock, deadline) == Wake::timed_out;
      else timed_out = lead(lock, delay, timeout);
    }
  }

  /// The first task if that is due, or an empty one.
  Task poll() override {
    const std::lock_guard lock(mutex_);
    return first_delay().count() <= 0 ? tasks_.pop() : Task();
  }

  Task remove(TaskId id) override {
    const std::lock_guard lock(mutex_);
    return tasks_.extract(id);
  }

  /// In O(log n).
  Task remove(TaskId id, const detail::Ticket& ticket) {
    const std::lock_guard lock(mutex_);
    return tasks_.extract(id, ticket);
  }

  /// The same, unless the task has been out and come back.
  Task undo_offer(TaskId id, const detail::Ticket& ticket) {
    const std::lock_guard lock(mutex_);
    return ticket.came_back ? Task() : tasks_.extract(id, ticket);
  }

  /// Also those that are not due.
  std::vector<Task> remove_if(bool (*matches)(Task&)) override {
    return remove_timers_if([matches](Task& task, Time, bool) { return matches(task); });
  }

  /// Those for which `matches(task, time, is_periodic)`.
  template <class Matches> std::vector<Task> remove_timers_if(Matches matches) {
    const std::lock_guard lock(mutex_);
    return tasks_.extract_if(matches);
  }

  /// In the order in which they will leave.
  std::vector<TaskId> ids() override {
    const std::lock_guard lock(mutex_);
    return tasks_.ids();
  }

  std::size_t size() override {
    const std::lock_guard lock(mutex_);
    return tasks_.size();
  }

  std::size_t remaining_capacity() override { return unbounded; }

private:
  using Lock = std::unique_lock<typename Shim::Mutex>;

  struct Leader {
    bool exists = false;
    Time wakes_by{};
  };

  /// However a take ends, the tasks that are left need a leader.
  struct Successor {
    ~Successor() {
      if (!queue.leader_.exists && !queue.tasks_.empty()) queue.leader_wanted_.notify_one();
    }
    DelayQueue& queue;
  };

  /// A wait may also end by the cancellation of its thread.
  struct Resignation {
    ~Resignation() { queue.leader_ = {}; }
    DelayQueue& queue;
  };

  std::chrono::nanoseconds first_delay() {
    if (tasks_.empty()) return std::chrono::nanoseconds::max();
    if (last_reading_ < tasks_.first_key()) last_reading_ = now(); // a backlog needs no clock
    return tasks_.first_key() - last_reading_;
  }

  /// Returns whether the wait ended at a time-out that came before the task's time.
  bool lead(Lock& lock, std::chrono::nanoseconds delay, std::chrono::nanoseconds timeout) {
    const Resignation resignation{*this};
    leader_ = {.exists = true, .wakes_by = tasks_.first_key()};
    // Departure 26: the pool's last worker comes straight back, and would spin on a time-out of 0.
    const auto patience = std::max<std::chrono::nanoseconds>(timeout, std::chrono::seconds(1));
    if (delay > patience)
      return first_changed_.wait(lock, Shim::deadline_after(patience)) == Wake::timed_out;
    first_changed_.wait(lock, leader_.wakes_by);
    return false;
  }

  typename Shim::Mutex mutex_; // guards all that follows
  typename Shim::Condition first_changed_;
  typename Shim::Condition leader_wanted_;
  detail::TaskHeap<Time, bool, PlatformOf<Shim>> tasks_;
  Leader leader_;
  Time last_reading_{};
};

} // namespace ctlpool
