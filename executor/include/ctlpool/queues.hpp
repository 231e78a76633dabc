#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "ctlpool/native/fifo_queue.hpp"
#include "ctlpool/scope_exit.hpp"
#include "ctlpool/shim.hpp"
#include "ctlpool/task_list.hpp"
#include "ctlpool/work_queue.hpp"

namespace ctlpool {

/// Holds up to `capacity` tasks in order, and allocates room for `reserved` of them at once.
template <class Shim = NativeShim> class FifoQueue : public WorkQueue {
public:
  explicit FifoQueue(std::size_t capacity = unbounded, std::size_t reserved = 4)
      : capacity_(detail::checked_capacity(capacity)),
        tasks_(std::clamp<std::size_t>(reserved, 1, capacity)) {}

  bool offer(Task& task) override {
    const std::lock_guard lock(mutex_);
    if (tasks_.size() >= capacity_) return false;
    tasks_.push(task);
    not_empty_.notify_one();
    return true;
  }

  Taken take(Duration timeout) override {
    std::unique_lock lock(mutex_);
    if (Shim::Thread::interrupted()) return {};
    if (tasks_.empty()) {
      const auto deadline = Shim::deadline_after(timeout);
      do {
        const Wake wake = not_empty_.wait(lock, deadline);
        if (wake == Wake::interrupted && Shim::Thread::interrupted()) return {};
        if (wake == Wake::timed_out && tasks_.empty()) return {.timed_out = true};
      } while (tasks_.empty());
    }
    return {.task = tasks_.pop()};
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
  const std::size_t capacity_;
  typename Shim::Mutex mutex_;
  typename Shim::Condition not_empty_;
  detail::TaskList tasks_; // under mutex_
};

/// The queue above says what a FifoQueue does. On the native shim a faster one does the same.
template <class Shim>
  requires native::waits_on_parkers<Shim>
class FifoQueue<Shim> : public native::FifoQueue<Shim> {
public:
  using native::FifoQueue<Shim>::FifoQueue;
};

/// Holds nothing: an offer succeeds only by handing its task to a worker that is already waiting.
template <class Shim = NativeShim> class SynchronousQueue : public WorkQueue {
public:
  bool offer(Task& task) override {
    const std::lock_guard lock(mutex_);
    if (handed_over_.size() >= takers_) return false;
    handed_over_.push(task);
    arrived_.notify_one();
    return true;
  }

  Taken take(Duration timeout) override {
    const auto deadline = Shim::deadline_after(timeout);
    std::unique_lock lock(mutex_);
    if (Shim::Thread::interrupted()) return {};
    ++takers_;
    Wake wake = Wake::notified;
    while (handed_over_.empty() && wake == Wake::notified) wake = wait(lock, deadline);
    --takers_;
    // An offer counted on us until we had the lock back, so a task beats a time-out or interrupt.
    if (!handed_over_.empty()) return {.task = handed_over_.pop()};
    if (wake == Wake::interrupted) Shim::Thread::interrupted();
    return {.timed_out = wake == Wake::timed_out};
  }

  Task poll() override {
    return if_orphaned([this] { return handed_over_.pop(); });
  }
  Task remove(TaskId id) override {
    return if_orphaned([&] { return handed_over_.extract(id); });
  }
  std::vector<Task> remove_if(bool (*matches)(Task&)) override {
    return if_orphaned([&] { return handed_over_.extract_if(matches); });
  }
  std::vector<TaskId> ids() override {
    return if_orphaned([this] { return handed_over_.ids(); });
  }
  std::size_t size() override {
    return if_orphaned([this] { return handed_over_.size(); });
  }
  std::size_t remaining_capacity() override { return 0; }

private:
  Wake wait(std::unique_lock<typename Shim::Mutex>& lock, typename Shim::Deadline deadline) {
    detail::ScopeExit if_cancelled([this] { // perhaps just after an offer has counted on us
      --takers_;
      has_lost_a_taker_.store(true);
    });
    const Wake wake = arrived_.wait(lock, deadline);
    if_cancelled.release();
    return wake;
  }

  /// The queue shows its tasks only while a cancelled taker has left one behind.
  template <class Look> std::invoke_result_t<Look> if_orphaned(Look look) {
    if (!has_lost_a_taker_.load()) return {};
    const std::lock_guard lock(mutex_);
    return handed_over_.size() > takers_ ? look() : std::invoke_result_t<Look>();
  }

  typename Shim::template Atomic<bool> has_lost_a_taker_{false};
  typename Shim::Mutex mutex_;
  typename Shim::Condition arrived_;
  std::size_t takers_ = 0;          // under mutex_
  detail::TaskList handed_over_{4}; // under mutex_
};

/// Java's ArrayBlockingQueue: bounded, and its memory is allocated at the start.
template <class Shim = NativeShim> std::unique_ptr<WorkQueue> array_queue(std::size_t capacity) {
  if (capacity > unbounded / 2)
    throw std::invalid_argument("ctlpool: an array queue needs a positive, finite capacity");
  return std::make_unique<FifoQueue<Shim>>(capacity, capacity);
}

/// Java's LinkedBlockingQueue: the bound is optional, and its memory follows its length.
template <class Shim = NativeShim>
std::unique_ptr<WorkQueue> linked_queue(std::size_t capacity = unbounded) {
  return std::make_unique<FifoQueue<Shim>>(capacity);
}

template <class Shim = NativeShim> std::unique_ptr<WorkQueue> synchronous_queue() {
  return std::make_unique<SynchronousQueue<Shim>>();
}

} // namespace ctlpool
