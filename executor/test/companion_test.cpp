#include <array>
#include <climits>
#include <iostream>
#include <map>
#include <random>
#include <stop_token>

#include "support.hpp"

namespace ctlpool::test {
namespace {

struct PriorityTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(PriorityTest, orders_every_kind_of_task) {
  ThreadPoolExecutor pool({.work_queue = priority_queue()});
  occupy(pool);
  pool.execute(with_priority(INT_MIN, log.task("least")));
  pool.execute(log.task("plain"));
  pool.submit(with_priority(0, log.task("equal")));
  pool.execute(with_priority(2, [&](const std::stop_token&) { log.add("token"); }));
  const auto most = pool.submit(with_priority(INT_MAX, [&](const std::stop_token& token) {
    log.add("most");
    return token.stop_possible();
  }));
  pool.submit(with_priority(9, log.task("cancelled"))).cancel();
  CPPUNIT_ASSERT(pool.remove(pool.execute(with_priority(9, log.task("removed")))));
  pool.purge();
  CPPUNIT_ASSERT_EQUAL(std::size_t{5}, pool.queue().size());
  gate.open();
  pool.close();
  expect_log("most; token; plain; equal; least");
  CPPUNIT_ASSERT(most.get());
}

CPPUNIT_TEST_FIXTURE(PriorityTest, has_a_bound_if_asked) {
  CPPUNIT_ASSERT_THROW(priority_queue(0), std::invalid_argument);
  ThreadPoolExecutor pool({.work_queue = priority_queue(1)});
  occupy(pool);
  pool.execute(nothing);
  CPPUNIT_ASSERT_THROW(pool.execute(with_priority(9, nothing)), RejectedExecution);
  gate.open();
}

CPPUNIT_TEST_FIXTURE(PriorityTest, the_heap_agrees_with_a_sorted_map) {
  constexpr unsigned seed = 13;
  std::cout << " (seed " << seed << ")";
  std::mt19937 chance(seed);
  detail::TaskHeap<unsigned> heap;
  std::multimap<unsigned, std::pair<TaskId, detail::Ticket>> model;
  for (unsigned step = 0; step < 6000; ++step) {
    const bool grows = chance() % 10 < (step % 2000 < 900 ? 8U : 2U);
    if (grows || model.empty()) {
      Task task = nothing;
      const auto key = static_cast<unsigned>(chance() % 20);
      const auto entry = model.insert({key, {task.identify<NativeShim>(), {}}});
      heap.push(task, key, entry->second.second);
      continue;
    }
    const bool pops = chance() % 4 == 0;
    const auto gone = std::next(model.begin(), pops ? 0 : chance() % model.size());
    const auto [id, ticket] = gone->second;
    CPPUNIT_ASSERT((pops ? heap.pop() : heap.extract(id, ticket)).id() == id);
    CPPUNIT_ASSERT(!heap.extract(id, ticket) && !heap.extract(id));
    model.erase(gone);
    CPPUNIT_ASSERT_EQUAL(model.size(), heap.size());
    CPPUNIT_ASSERT(model.empty() || model.begin()->first == heap.first_key());
  }
}

struct BlockTest : PoolTest {
  /// Starts a producer, and returns once the pool has refused its task for the first time.
  std::jthread produce(ThreadPoolExecutor& pool, const char* name) {
    const int before = refusals;
    std::jthread producer([this, &pool, name] {
      try {
        pool.execute(log.task(name));
      } catch (const RejectedExecution&) {
        log.add(std::string(name) + " is rejected");
      }
    });
    eventually([&] { return refusals > before; });
    return producer;
  }

  ThreadPoolExecutor blocking_pool(std::unique_ptr<WorkQueue> queue, Duration timeout = forever) {
    return ThreadPoolExecutor({.work_queue = std::move(queue),
                               .rejection_handler = [this, timeout](Task& task, Pool& pool) {
                                 ++refusals;
                                 BlockPolicy{timeout}(task, pool);
                               }});
  }

  std::atomic<int> refusals = 0;
};

CPPUNIT_TEST_FIXTURE(BlockTest, loses_no_task_with_any_queue) {
  for (auto* const make :
       {+[] { return array_queue(1); }, +[] { return linked_queue(2); },
        +[] { return synchronous_queue(); }, +[] { return priority_queue(1); }}) {
    ThreadPoolExecutor pool(
        {.core_pool_size = 2, .work_queue = make(), .rejection_handler = BlockPolicy()});
    const auto flood = [&] {
      for (int task = 0; task < 300; ++task) pool.execute(counting());
    };
    const std::array producers{std::jthread(flood), std::jthread(flood), std::jthread(flood)};
  }
  CPPUNIT_ASSERT_EQUAL(4 * 3 * 300, count.load());
}

CPPUNIT_TEST_FIXTURE(BlockTest, a_shutdown_rejects_all_who_wait) {
  ThreadPoolExecutor pool = blocking_pool(synchronous_queue());
  occupy(pool);
  {
    const std::array producers{produce(pool, "a"), produce(pool, "a")};
    pool.shutdown();
  }
  gate.open();
  pool.close();
  expect_log("a is rejected; a is rejected");
}

CPPUNIT_TEST_FIXTURE(BlockTest, a_removal_or_a_larger_maximum_makes_room) {
  ThreadPoolExecutor pool = blocking_pool(array_queue(1));
  occupy(pool);
  const TaskId queued = pool.execute(log.task("removed"));
  for (const char* name : {"queued", "direct"}) {
    const std::jthread producer = produce(pool, name);
    if (!pool.remove(queued)) pool.set_maximum_pool_size(2);
  }
  eventually([&] { return log.text() == "direct; queued"; });
  gate.open();
}

CPPUNIT_TEST_FIXTURE(BlockTest, leaves_the_task_with_a_caller_that_gives_up) {
  ThreadPoolExecutor pool = blocking_pool(synchronous_queue(), a_moment);
  occupy(pool);
  Task task = nothing;
  CPPUNIT_ASSERT_THROW(pool.execute(std::move(task)), RejectedExecution);
  this_thread::interrupt();
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the point
  CPPUNIT_ASSERT_THROW(pool.execute(std::move(task)), Interrupted);
  CPPUNIT_ASSERT(task && !this_thread::is_interrupted()); // NOLINT(bugprone-use-after-move)
  gate.open();
}

CPPUNIT_TEST_FIXTURE(BlockTest, does_not_wait_for_a_pool_that_can_have_no_worker) {
  ThreadPoolExecutor pool(
      {.thread_factory = [](Task) { return nullptr; }, .rejection_handler = BlockPolicy()});
  CPPUNIT_ASSERT_THROW(pool.execute(nothing), RejectedExecution);
}

struct CompletionTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(CompletionTest, gives_futures_in_the_order_of_completion) {
  ThreadPoolExecutor pool = fixed_thread_pool(2);
  CompletionService<int> service(pool);
  const Future<int> slow = service.submit(gate.task());
  service.submit(fail);
  CPPUNIT_ASSERT_THROW(service.take().get(), TaskFailure);
  CPPUNIT_ASSERT(!service.poll() && !service.poll(a_moment));
  this_thread::interrupt();
  CPPUNIT_ASSERT_THROW(service.take(), Interrupted);
  gate.open();
  CPPUNIT_ASSERT(service.take().task_id() == slow.task_id());
}

CPPUNIT_TEST_FIXTURE(CompletionTest, gives_those_that_never_run_but_none_that_was_rejected) {
  ThreadPoolExecutor pool = fixed_thread_pool(1);
  CompletionService<int> service(pool);
  occupy(pool);
  service.submit(counting());
  service.submit(counting()).cancel();
  CPPUNIT_ASSERT(service.take().is_cancelled());
  pool.shutdown_now();
  CPPUNIT_ASSERT_THROW(service.take().get(), Abandoned);
  CPPUNIT_ASSERT_THROW(service.submit(counting()), RejectedExecution);
  CPPUNIT_ASSERT(!service.poll());
}

CPPUNIT_TEST_FIXTURE(CompletionTest, its_tasks_may_outlive_it) {
  ThreadPoolExecutor pool = fixed_thread_pool(1);
  const Future<int> future = CompletionService<int>(pool).submit(gate.task());
  gate.open();
  CPPUNIT_ASSERT_EQUAL(1, future.get());
}

} // namespace
} // namespace ctlpool::test
