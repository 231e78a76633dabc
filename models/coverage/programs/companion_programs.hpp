#pragma once

#include <array>
#include <stop_token>

#include "coverage/programs/support.hpp"
#include "ctlpool/block_policy.hpp"
#include "ctlpool/completion_service.hpp"
#include "ctlpool/priority_queue.hpp"

namespace ctlpool::coverage {

inline void orders_the_children_of_a_heap() {
  using Keys = std::array<int, 6>;
  for (const Keys& keys : {Keys{0, 1, 2, 3, 4, 9}, Keys{0, 4, 3, 2, 1, 9}, Keys{0, 1, 1, 2, 3, 9},
                           Keys{0, 1, 2, 3, 3, 9}, Keys{0, 1, 2, 1, 3, 9}}) {
    detail::TaskHeap<int> heap;
    for (const int key : keys) {
      Task task = [] {};
      detail::Ticket ticket;
      heap.push(task, key, ticket);
    }
    for (int last = 0; !heap.empty(); heap.pop()) {
      expect(heap.first_key() >= last);
      last = heap.first_key();
    }
  }
}

inline void thins_out_a_heap() {
  PriorityQueue<Shim> queue;
  std::array<TaskId, 300> ids{};
  for (TaskId& id : ids) {
    Task task = with_priority(0, detail::make_task([](const std::stop_token&) {}));
    task.set_pool_token({});
    task();
    id = task.identify<Shim>();
    expect(queue.offer(task));
  }
  for (std::size_t index = 1; index < ids.size() - 1; ++index)
    expect(queue.remove(ids.at(index)).id() == ids.at(index));
  expect(!queue.remove(ids[1]) && queue.ids() == std::vector{ids.front(), ids.back()});
  expect(queue.remove_if([](Task& task) { return task.is_cancelled(); }).empty());
  expect(queue.poll().id() == ids.front() && queue.poll().id() == ids.back() && !queue.poll());
}

inline void blocks_for_no_time() {
  Executor pool(
      {.work_queue = synchronous_queue<Shim>(), .rejection_handler = BlockPolicy(no_time)});
  pool.execute(wait_for_interrupt);
  expect(throws<RejectedExecution>([&] { pool.execute([] {}); }));
  pool.shutdown_now();
}

inline void polls_for_completions() {
  Task kept;
  Executor pool({.thread_factory = no_thread, .rejection_handler = [&](Task& task, auto& /*pool*/) {
                   kept = std::move(task);
                   throw Failure();
                 }});
  BasicCompletionService<Shim, int> service(pool);
  expect(throws<Failure>([&] { service.submit([] { return 1; }); }) && !service.poll());
  kept();
  expect(service.poll().value().get() == 1);
}

} // namespace ctlpool::coverage
