#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "ctlpool/queues.hpp"
#include "test/protocols/protocols.hpp"

// Every two operations on a queue, at once, from every filling.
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

/// One thread's operation and what came of it.
struct Side {
  Call call{};
  Task task{[] {}};
  std::size_t id = static_cast<std::size_t>(task.identify<Shim>());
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

inline Numbers perform(WorkQueue& queue, Side& side) {
  switch (side.call) {
  case Call::offer: return {queue.offer(side.task) ? 1U : 0U};
  case Call::take: return numbers_of(queue.take(forever).task);
  case Call::timed_take: return numbers_of(queue.take(Shim::short_time()).task);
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

inline std::array<Side, 2> race_a_pair(WorkQueue& queue) {
  const int first = choose(call_count);
  std::array sides{Side{.call = static_cast<Call>(first)},
                   Side{.call = static_cast<Call>(first + choose(call_count - first))}};
  Threads<Shim> threads;
  const auto start = [&](Side& side) {
    return &threads.start([&queue, &side] {
      side.answer = perform(queue, side);
      side.done = true;
    });
  };
  const std::array started{start(sides[0]), start(sides[1])};
  Shim::await_rest();
  for (Side& side : sides) side.blocked = !side.done;
  for (const std::size_t index : {0, 1}) {
    if (sides.at(index).call == Call::take && sides.at(index).blocked)
      started.at(index)->interrupt();
  }
  threads.join();
  return sides;
}

inline void fifo_pairs(WorkQueue& queue, std::size_t capacity) {
  Numbers before;
  for (int count = choose(3); count > 0; --count) {
    Side filler;
    queue.offer(filler.task);
    before.push_back(filler.id);
  }
  const std::array<Side, 2> sides = race_a_pair(queue);
  const Numbers after = numbers_of(queue.ids());
  const auto explains = [&](const Side& first, const Side& second) {
    Numbers list = before;
    return predict(list, capacity, first) == first.answer &&
           predict(list, capacity, second) == second.answer && list == after;
  };
  for (const Side& side : sides)
    probe.expect(!side.blocked || (side.answer.empty() && after.empty()),
                 "a taker slept on a task");
  probe.expect(explains(sides[0], sides[1]) || explains(sides[1], sides[0]),
               "no order of the two calls explains their results");
}

inline void array_queue_pairs() { fifo_pairs(*array_queue<Shim>(2), 2); }
inline void linked_queue_pairs() { fifo_pairs(*linked_queue<Shim>(), unbounded); }

inline void synchronous_queue_pairs() {
  const std::unique_ptr<WorkQueue> queue = synchronous_queue<Shim>();
  const auto [first, second] = race_a_pair(*queue);
  const bool handed_over = first.call == Call::offer && first.answer == Numbers{1};
  if (handed_over) {
    probe.expect(second.answer == Numbers{first.id}, "an accepted task reached no taker");
    probe.expect(!second.blocked, "a taker slept on a task");
    return;
  }
  Numbers nothing;
  probe.expect(predict(nothing, 0, first) == first.answer && first.task &&
                   predict(nothing, 0, second) == second.answer && second.task,
               "without a hand-over it did not act as a queue with no room");
}

} // namespace ctlpool::test::protocols
