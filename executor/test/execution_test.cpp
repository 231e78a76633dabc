#include <functional>
#include <memory>

#include "support.hpp"

namespace ctlpool::test {
namespace {

struct ExecutionTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(ExecutionTest, the_pool_fills_core_then_queue_then_maximum) {
  ThreadPoolExecutor pool({.maximum_pool_size = 2, .work_queue = array_queue(1)});
  occupy(pool);
  pool.execute(counting());
  CPPUNIT_ASSERT(pool.pool_size() == 1 && pool.queue().size() == 1);
  occupy(pool);
  CPPUNIT_ASSERT(pool.pool_size() == 2 && count == 0);
  CPPUNIT_ASSERT_THROW(pool.execute(counting()), RejectedExecution);
  gate.open();
  pool.close();
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, a_pool_without_core_workers_serves_its_queue) {
  ThreadPoolExecutor pool({.core_pool_size = 0, .keep_alive_time = 0s});
  for (int task = 1; task <= 200; ++task) CPPUNIT_ASSERT_EQUAL(task, pool.submit(counting()).get());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, every_queue_runs_each_task_once_under_contention) {
  const auto run_through = [this](std::unique_ptr<WorkQueue> queue) {
    ThreadPoolExecutor pool({.core_pool_size = 2,
                             .maximum_pool_size = 4,
                             .keep_alive_time = 10us,
                             .work_queue = std::move(queue),
                             .rejection_handler = CallerRunsPolicy()});
    std::vector<std::jthread> producers(3);
    for (std::jthread& producer : producers) {
      producer = std::jthread([&] {
        for (int task = 0; task < 2000; ++task) pool.execute(counting());
      });
    }
  };
  run_through(linked_queue());
  run_through(array_queue(3));
  run_through(synchronous_queue());
  CPPUNIT_ASSERT_EQUAL(18'000, count.load());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, a_task_may_submit_tasks) {
  auto pool = fixed_thread_pool(2);
  CPPUNIT_ASSERT_EQUAL(1, pool.submit([&] { return pool.submit(counting()).get(); }).get());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, a_task_that_throws_costs_its_worker_and_is_reported) {
  ThreadPoolExecutor pool(
      {.thread_factory = named_threads("w"), .uncaught_exception_handler = log.handler()});
  pool.execute(fail);
  CPPUNIT_ASSERT(pool.submit([] { return Thread::current().name(); }).get() != "w-1");
  pool.close();
  expect_log("the task failed");
  CPPUNIT_ASSERT(pool.completed_task_count() == 2);
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, a_handler_that_throws_does_no_harm) {
  ThreadPoolExecutor pool({.uncaught_exception_handler = [](const auto&) { fail(); }});
  pool.execute([] { throw 7; });
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, an_interrupt_does_not_reach_the_next_task) {
  auto pool = single_thread_executor();
  occupy(pool);
  pool.execute([] { this_thread::interrupt(); });
  const auto next = pool.submit([] { return this_thread::is_interrupted(); });
  gate.open();
  CPPUNIT_ASSERT(!next.get());
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, remove_takes_out_a_task_that_still_waits) {
  auto pool = single_thread_executor();
  const TaskId running = pool.execute(gate.task());
  const TaskId first = pool.execute(log.task("first"));
  const TaskId second = pool.execute(log.task("second"));
  const TaskId third = pool.execute(log.task("third"));
  CPPUNIT_ASSERT(pool.remove(second));
  CPPUNIT_ASSERT(!pool.remove(second) && !pool.remove(running) && !pool.remove(TaskId::none));
  CPPUNIT_ASSERT((pool.queue().ids() == std::vector{first, third}));
  gate.open();
  pool.close();
  expect_log("first; third");
}

CPPUNIT_TEST_FIXTURE(ExecutionTest, purge_takes_out_only_cancelled_futures) {
  auto pool = single_thread_executor();
  occupy(pool);
  pool.submit(nothing).cancel();
  const TaskId plain = pool.execute(nothing);
  const TaskId live = pool.submit(nothing).task_id();
  pool.submit([](const std::stop_token&) {}).cancel(true);
  CPPUNIT_ASSERT(pool.queue().size() == 4);
  pool.purge();
  CPPUNIT_ASSERT((pool.queue().ids() == std::vector{plain, live}));
  gate.open();
}

struct RejectionTest : PoolTest {
  /// One task runs and "queued" waits when "extra" arrives; "late" arrives after the shutdown.
  void overflow(RejectionHandler handler) {
    ThreadPoolExecutor pool({.work_queue = array_queue(1)});
    pool.set_rejection_handler(std::move(handler));
    const auto offer = [&](const char* name) {
      try {
        pool.execute(log.task(name));
      } catch (const RejectedExecution&) {
        log.add(std::string("refused ") + name);
      }
    };
    occupy(pool);
    offer("queued");
    offer("extra");
    pool.shutdown();
    offer("late");
    gate.open();
  }
};

CPPUNIT_TEST_FIXTURE(RejectionTest, abort_throws) {
  overflow(AbortPolicy());
  expect_log("refused extra; refused late; queued");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, caller_runs_until_shutdown) {
  overflow(CallerRunsPolicy());
  expect_log("extra; queued");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, discard_drops_the_new_task) {
  overflow(DiscardPolicy());
  expect_log("queued");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, discard_oldest_drops_the_old_task_until_shutdown) {
  overflow(DiscardOldestPolicy());
  expect_log("extra");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, a_handler_may_pass_the_task_to_another_pool) {
  auto spare = single_thread_executor();
  overflow([&](Task& task, Pool& pool) {
    log.add(pool.is_shutdown() ? "shut down" : "full");
    spare.submit(std::move(task)).get();
  });
  expect_log("full; extra; shut down; late; queued");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, a_handler_may_replace_itself) {
  overflow([this](Task&, Pool& pool) {
    pool.set_rejection_handler(AbortPolicy());
    log.add("replaced");
  });
  expect_log("replaced; refused late; queued");
}

CPPUNIT_TEST_FIXTURE(RejectionTest, discard_oldest_ends_on_a_synchronous_queue) {
  ThreadPoolExecutor pool(
      {.work_queue = synchronous_queue(), .rejection_handler = DiscardOldestPolicy()});
  occupy(pool);
  CPPUNIT_ASSERT_THROW(pool.submit(nothing).get(), Abandoned);
  gate.open();
}

struct HookTest : PoolTest {
  Options logging() {
    return {.before_execute =
                [this](Thread& thread, const Task&) {
                  log.add(&thread == &Thread::current() ? "before" : "on another thread");
                },
            .after_execute =
                [this](const Task&, const std::exception_ptr& error) {
                  log.add(error ? "after a failure" : "after");
                },
            .terminated = log.task("terminated"),
            .uncaught_exception_handler = [this](const std::exception_ptr&) { ++count; }};
  }
};

CPPUNIT_TEST_FIXTURE(HookTest, hooks_surround_each_task_and_a_future_keeps_its_exception) {
  ThreadPoolExecutor pool(logging());
  pool.execute(log.task("task"));
  pool.submit(fail);
  pool.execute(fail);
  pool.close();
  pool.shutdown_now();
  expect_log("before; task; after; before; after; before; after a failure; terminated");
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

CPPUNIT_TEST_FIXTURE(HookTest, hooks_see_the_id_that_execute_returned) {
  TaskId seen = TaskId::none;
  ThreadPoolExecutor pool({.before_execute = [&](Thread&, const Task& task) { seen = task.id(); }});
  const TaskId id = pool.execute(nothing);
  pool.close();
  CPPUNIT_ASSERT(seen == id && id != TaskId::none);
}

CPPUNIT_TEST_FIXTURE(HookTest, a_throwing_before_execute_skips_the_task) {
  Options options = logging();
  options.before_execute = [](Thread&, const Task&) { fail(); };
  ThreadPoolExecutor pool(std::move(options));
  CPPUNIT_ASSERT_THROW(pool.submit(log.task("task")).get(), Abandoned);
  pool.close();
  expect_log("terminated");
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

CPPUNIT_TEST_FIXTURE(HookTest, a_throwing_after_execute_runs_once) {
  ThreadPoolExecutor({.after_execute =
                          [this](const Task&, const std::exception_ptr&) {
                            log.add("after");
                            fail();
                          },
                      .uncaught_exception_handler = log.handler()})
      .execute(nothing);
  expect_log("after; the task failed");
}

CPPUNIT_TEST_FIXTURE(HookTest, a_throwing_terminated_still_terminates) {
  ThreadPoolExecutor pool({.terminated = fail, .uncaught_exception_handler = log.handler()});
  pool.shutdown();
  CPPUNIT_ASSERT(pool.is_terminated());
  expect_log("the task failed");
}

} // namespace
} // namespace ctlpool::test
