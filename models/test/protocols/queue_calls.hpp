#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ctlpool/work_queue.hpp"

// The calls of a queue, and what each does to a plain list.
namespace ctlpool::test::protocols {

enum class Call : std::uint8_t {
  offer,
  take,
  timed_take,
  poll,
  remove_first,
  remove_all,
  ids,
  size,
  remaining_capacity,
};
inline constexpr int call_count = static_cast<int>(Call::remaining_capacity) + 1;

using Numbers = std::vector<std::size_t>; // task ids, or one count or truth value

inline Task numbered(TaskId id) {
  static TaskId next;
  struct Given {
    static TaskId unique_id() { return next; }
  };
  next = id;
  Task task([] {});
  task.identify<Given>();
  return task;
}

/// One thread's operation and what came of it.
struct Side {
  Call call{};
  Task task{};
  std::size_t id = static_cast<std::size_t>(task.id());
  Numbers answer{};
  bool done = false;
  bool blocked = false; // at rest, until it was interrupted
};

inline Numbers numbers_of(const std::vector<TaskId>& ids) {
  Numbers numbers;
  for (const TaskId id : ids) numbers.push_back(static_cast<std::size_t>(id));
  return numbers;
}

inline Numbers numbers_of(const Task& task) {
  return task ? Numbers{static_cast<std::size_t>(task.id())} : Numbers{};
}

inline constexpr std::size_t first_id = 1;

inline Numbers perform(WorkQueue& queue, Side& side, Duration short_time) {
  switch (side.call) {
  case Call::offer: return {queue.offer(side.task) ? 1U : 0U};
  case Call::take: return numbers_of(queue.take(forever).task);
  case Call::timed_take: return numbers_of(queue.take(short_time).task);
  case Call::poll: return numbers_of(queue.poll());
  case Call::remove_first: return numbers_of(queue.remove(TaskId{first_id}));
  case Call::remove_all: {
    std::vector<TaskId> ids;
    for (const Task& task : queue.remove_if([](Task&) { return true; })) ids.push_back(task.id());
    return numbers_of(ids);
  }
  case Call::ids: return numbers_of(queue.ids());
  case Call::size: return {queue.size()};
  case Call::remaining_capacity: return {queue.remaining_capacity()};
  }
  return {};
}

/// The same operation on a plain list.
inline Numbers predict(Numbers& list, std::size_t capacity, const Side& side) {
  switch (side.call) {
  case Call::offer:
    if (list.size() == capacity) return {0};
    list.push_back(side.id);
    return {1};
  case Call::remove_first: return std::erase(list, first_id) != 0 ? Numbers{first_id} : Numbers{};
  case Call::remove_all: return std::exchange(list, {});
  case Call::ids: return list;
  case Call::size: return {list.size()};
  case Call::remaining_capacity: return {capacity - list.size()};
  default: {
    if (list.empty()) return {};
    const std::size_t oldest = list.front();
    list.erase(list.begin());
    return {oldest};
  }
  }
}

} // namespace ctlpool::test::protocols
