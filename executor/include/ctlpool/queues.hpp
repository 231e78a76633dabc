#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <vector>

#include "ctlpool/shim.hpp"
#include "ctlpool/task_list.hpp"

namespace ctlpool {

/// What a blocking take ends with: a task, a time-out, or (neither) an interrupt, now cleared.
struct Taken {
  Task task{};
  bool timed_out = false;
};

/// Where accepted tasks wait for a worker. Every method may be called from any thread.
class WorkQueue {
public:
  WorkQueue() = default;
  WorkQueue(const WorkQueue&) = delete;
  WorkQueue& operator=(const WorkQueue&) = delete;
  virtual ~WorkQueue() = default;

  /// Never blocks. Moves from `task` only if it returns true.
  virtual bool offer(Task& task) = 0;
  /// Java's take() when the time-out is `forever`, and its timed poll() otherwise.
  virtual Taken take(Duration timeout) = 0;
  /// The oldest task, or an empty one.
  virtual Task poll() = 0;
  /// That task, or an empty one.
  virtual Task remove(TaskId id) = 0;
  virtual std::vector<Task> remove_if(bool (*matches)(Task&)) = 0;
  /// Oldest first.
  virtual std::vector<TaskId> ids() = 0;
  virtual std::size_t size() = 0;
  virtual std::size_t remaining_capacity() = 0;

  bool empty() { return size() == 0; }
};

inline constexpr std::size_t unbounded = std::numeric_limits<std::size_t>::max();

/// Holds up to `capacity` tasks in order, and allocates room for `reserved` of them at once.
template <class Shim = NativeShim> class FifoQueue : public WorkQueue {
public:
  explicit FifoQueue(std::size_t capacity = unbounded, std::size_t reserved = 4)
      : capacity_(checked(capacity)), tasks_(std::clamp<std::size_t>(reserved, 1, capacity)) {}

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
  static std::size_t checked(std::size_t capacity) {
    // A negative int arrives here as a huge size.
    if (capacity == 0 || (capacity > unbounded / 2 && capacity != unbounded))
      throw std::invalid_argument("ctlpool: a queue's capacity must be at least 1");
    return capacity;
  }

  const std::size_t capacity_;
  typename Shim::Mutex mutex_;
  typename Shim::Condition not_empty_;
  detail::TaskList tasks_; // under mutex_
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
    while (handed_over_.empty() && wake == Wake::notified) wake = arrived_.wait(lock, deadline);
    --takers_;
    // An offer counted on us until we had the lock back, so a task beats a time-out or interrupt.
    if (!handed_over_.empty()) return {.task = handed_over_.pop()};
    if (wake == Wake::interrupted) Shim::Thread::interrupted();
    return {.timed_out = wake == Wake::timed_out};
  }

  Task poll() override { return {}; }
  Task remove(TaskId /*id*/) override { return {}; }
  std::vector<Task> remove_if(bool (* /*matches*/)(Task&)) override { return {}; }
  std::vector<TaskId> ids() override { return {}; }
  std::size_t size() override { return 0; }
  std::size_t remaining_capacity() override { return 0; }

private:
  typename Shim::Mutex mutex_;
  typename Shim::Condition arrived_;
  std::size_t takers_ = 0;          // under mutex_
  detail::TaskList handed_over_{4}; // under mutex_; never more tasks than takers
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
