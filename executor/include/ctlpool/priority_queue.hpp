#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <vector>

#include "ctlpool/shim.hpp"
#include "ctlpool/task_heap.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool {

/// A callable with a priority, which stays with it through execute, submit and the rest.
template <class F> struct WithPriority {
  template <class... Token>
    requires std::invocable<F&, Token...>
  decltype(auto) operator()(Token&&... token) {
    return function(std::forward<Token>(token)...);
  }
  [[nodiscard]] int task_priority() const { return priority; }
  void set_pool_token(std::stop_token token)
    requires detail::TakesPoolToken<F>
  {
    function.set_pool_token(std::move(token));
  }

  int priority;
  F function;
};

/// A task that has been given no priority has 0.
template <class F> WithPriority<std::decay_t<F>> with_priority(int priority, F&& function) {
  detail::require_callable<std::decay_t<F>>(function);
  return {priority, std::forward<F>(function)};
}

/// Gives out the task with the highest priority, and equal ones in the order in which they came.
template <class Shim = NativeShim> class PriorityQueue : public WorkQueue {
public:
  explicit PriorityQueue(std::size_t capacity = unbounded)
      : capacity_(detail::checked_capacity(capacity)) {}

  bool offer(Task& task) override {
    const std::int64_t rank = -std::int64_t{task.priority()}; // users' code, so before the lock
    detail::Ticket ticket;
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= capacity_) return false;
    tasks_.push(task, rank, ticket);
    not_empty_.notify_one();
    return true;
  }

  Taken take(Duration timeout) override {
    const auto deadline = Shim::deadline_after(timeout);
    std::unique_lock lock(mutex_);
    for (Wake wake = Wake::notified;; wake = not_empty_.wait(lock, deadline)) {
      if (Shim::Thread::interrupted()) break;
      if (!tasks_.empty()) return {.task = tasks_.pop()};
      if (wake == Wake::timed_out) return {.timed_out = true};
    }
    if (!tasks_.empty()) not_empty_.notify_one(); // the wait may have used that up
    return {};
  }

  /// The task that would run next, or an empty one.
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
    return tasks_.extract_if([matches](Task& task, auto, auto) { return matches(task); });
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

  std::size_t remaining_capacity() override { return capacity_ - size(); }

private:
  const std::size_t capacity_;
  typename Shim::Mutex mutex_;
  typename Shim::Condition not_empty_;
  detail::TaskHeap<std::int64_t, std::monostate, PlatformOf<Shim>> tasks_; // under mutex_
};

template <class Shim = NativeShim>
std::unique_ptr<WorkQueue> priority_queue(std::size_t capacity = unbounded) {
  return std::make_unique<PriorityQueue<Shim>>(capacity);
}

} // namespace ctlpool
