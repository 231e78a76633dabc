#pragma once

#include <cstddef>
#include <limits>
#include <stdexcept>
#include <vector>

#include "ctlpool/duration.hpp"
#include "ctlpool/task.hpp"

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

namespace detail {

inline std::size_t checked_capacity(std::size_t capacity) {
  // A negative int arrives here as a huge size.
  if (capacity == 0 || (capacity > unbounded / 2 && capacity != unbounded))
    throw std::invalid_argument("ctlpool: a queue's capacity must be at least 1");
  return capacity;
}

} // namespace detail
} // namespace ctlpool
