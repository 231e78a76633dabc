#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <vector>

#include "ctlpool/queues.hpp"
#include "test/protocols/protocols.hpp"
#include "test/protocols/queue_calls.hpp"

// Every two operations on a queue, at once, from every filling.
namespace ctlpool::test::protocols {

inline Side side_of(int call) {
  return {.call = static_cast<Call>(call), .task = numbered(Shim::unique_id())};
}

inline std::array<Side, 2> race_a_pair(WorkQueue& queue) {
  const int first = choose(call_count);
  std::array sides{side_of(first), side_of(first + choose(call_count - first))};
  Threads<Shim> threads;
  const auto start = [&](Side& side) {
    return &threads.start([&queue, &side] {
      side.answer = perform(queue, side, Shim::short_time());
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
    Side filler = side_of(0);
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
