#include <functional>
#include <memory>

#include "support.hpp"

namespace ctlpool::test {
namespace {

struct LifecycleTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(LifecycleTest, shutdown_lets_accepted_tasks_finish_undisturbed) {
  auto pool = single_thread_executor();
  occupy(pool);
  pool.execute(counting());
  CPPUNIT_ASSERT(!pool.is_shutdown() && !pool.is_terminating() && !pool.is_terminated());
  pool.shutdown();
  CPPUNIT_ASSERT(pool.is_shutdown() && pool.is_terminating() && !pool.is_terminated());
  gate.open();
  CPPUNIT_ASSERT(pool.await_termination(patience));
  CPPUNIT_ASSERT(pool.is_shutdown() && !pool.is_terminating() && pool.is_terminated());
  CPPUNIT_ASSERT(count == 1 && gate.interrupted == 0);
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, shutdown_now_interrupts_and_returns_the_queue_in_order) {
  auto pool = fixed_thread_pool(2);
  occupy(pool, 2);
  pool.execute(log.task("first"));
  const auto second = pool.submit(log.task("second"));
  std::vector<Task> returned = pool.shutdown_now();
  CPPUNIT_ASSERT(pool.await_termination());
  CPPUNIT_ASSERT(gate.interrupted == 2 && pool.queue().empty() && !second.is_done());
  for (Task& task : returned) task();
  second.get();
  expect_log("first; second");
  CPPUNIT_ASSERT(pool.shutdown_now().empty());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, shutdown_now_ends_a_sleep_and_stops_tokens) {
  auto pool = fixed_thread_pool(3);
  const auto poll = [this](const std::stop_token& token) {
    ++count;
    while (!token.stop_requested()) std::this_thread::yield();
  };
  pool.execute(poll);
  const auto polling = pool.submit(poll);
  const auto sleeping = pool.submit([] { this_thread::sleep_for(std::chrono::hours::max()); });
  eventually([&] { return count == 2; });
  pool.shutdown();
  CPPUNIT_ASSERT(!pool.await_termination(a_moment));
  pool.shutdown_now();
  CPPUNIT_ASSERT(pool.await_termination(patience));
  polling.get();
  CPPUNIT_ASSERT_THROW(sleeping.get(), Interrupted);
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, await_termination_respects_its_time_out) {
  auto pool = single_thread_executor();
  CPPUNIT_ASSERT(!pool.await_termination(0s) && !pool.await_termination(std::chrono::hours::min()));
  const auto start = std::chrono::steady_clock::now();
  CPPUNIT_ASSERT(!pool.await_termination(a_moment));
  CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= a_moment);
  pool.execute([&] {
    this_thread::sleep_for(a_moment);
    pool.shutdown();
  });
  CPPUNIT_ASSERT(pool.await_termination(std::chrono::hours::max()));
  CPPUNIT_ASSERT(pool.await_termination(-1s));
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, an_interrupt_ends_await_termination) {
  auto pool = single_thread_executor();
  pool.execute([&waiter = Thread::current()] { waiter.interrupt(); });
  CPPUNIT_ASSERT_THROW(pool.await_termination(), Interrupted);
  CPPUNIT_ASSERT(!this_thread::is_interrupted());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, a_task_that_shuts_down_is_not_interrupted) {
  auto pool = single_thread_executor();
  const auto shut_down = [&] {
    pool.shutdown();
    return this_thread::is_interrupted();
  };
  CPPUNIT_ASSERT(!pool.submit(shut_down).get());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, an_interrupted_close_stops_the_pool_and_keeps_the_interrupt) {
  auto pool = single_thread_executor();
  occupy(pool);
  const auto queued = pool.submit(nothing);
  this_thread::interrupt();
  pool.close();
  CPPUNIT_ASSERT(this_thread::interrupted());
  CPPUNIT_ASSERT(pool.is_terminated() && gate.interrupted == 1 && queued.is_cancelled());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, each_of_several_closers_waits_for_every_thread_to_end) {
  std::atomic<int> early = 0;
  auto pool = fixed_thread_pool(3);
  for (int worker = 0; worker < 3; ++worker) {
    pool.execute([this] {
      thread_local const auto at_exit = on_destruction([this] {
        std::this_thread::sleep_for(a_moment);
        ++count;
      });
    });
  }
  std::vector<std::jthread> closers(3);
  for (std::jthread& closer : closers) {
    closer = std::jthread([&] {
      pool.close();
      if (count != 3) ++early;
    });
  }
  closers.clear();
  CPPUNIT_ASSERT_EQUAL(0, early.load());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, a_thread_that_is_slow_to_end_holds_up_one_other_at_most) {
  ThreadPoolExecutor pool({.uncaught_exception_handler = [](const auto&) {}});
  const auto kill_worker = [&](const std::function<void()>& at_exit) {
    pool.execute([at_exit] {
      thread_local const auto held = on_destruction(at_exit);
      fail();
    });
  };
  kill_worker(gate.task());
  gate.await_arrivals(1);
  for (int worker = 0; worker < 30; ++worker) kill_worker(counting());
  eventually([&] { return count == 29; });
  gate.open();
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, moving_keeps_the_pool_and_assigning_closes_the_old_one) {
  ThreadPoolExecutor target({.terminated = log.task("old pool terminated")});
  auto source = fixed_thread_pool(3);
  occupy(source);
  target = std::move(source);
  expect_log("old pool terminated");
  CPPUNIT_ASSERT(target.core_pool_size() == 3 && target.active_count() == 1);
  gate.open();
  // NOLINTNEXTLINE(bugprone-use-after-move): that is the misuse
  CPPUNIT_ASSERT_THROW(source.execute(nothing), std::logic_error);
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, await_termination_without_time_leaves_an_interrupt_set) {
  auto pool = single_thread_executor();
  this_thread::interrupt();
  CPPUNIT_ASSERT(!pool.await_termination(0s) && !pool.await_termination(-1s));
  CPPUNIT_ASSERT(this_thread::interrupted());
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, no_interrupt_of_the_pool_outlives_a_worker_s_loop) {
  const auto look = [this](const char* where) {
    log.add(where + std::string(this_thread::is_interrupted() ? " interrupted" : ""));
  };
  for (const bool stops : {false, true}) {
    ThreadPoolExecutor pool({.thread_factory =
                                 [&](Task body) {
                                   return std::make_unique<Thread>(
                                       [&, body = std::move(body)]() mutable {
                                         body();
                                         look("wrapper");
                                       });
                                 },
                             .terminated = [&] { look("hook"); }});
    std::atomic<int> phase = 0;
    const auto future = pool.submit([&] {
      phase = 1;
      eventually([&] { return phase == 2; });
    });
    eventually([&] { return phase == 1; });
    pool.shutdown();
    if (stops) pool.shutdown_now();
    else future.cancel(true);
    phase = 2;
    pool.close();
  }
  expect_log("hook; wrapper; hook; wrapper");
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, on_shutdown_runs_in_each_shutdown_before_termination) {
  ThreadPoolExecutor pool({.terminated = log.task("terminated"),
                           .uncaught_exception_handler = log.handler(),
                           .on_shutdown = [&] {
                             log.add(pool.is_shutdown() ? "shut down" : "running");
                             fail();
                           }});
  pool.shutdown();
  pool.shutdown_now();
  pool.shutdown();
  expect_log("shut down; the task failed; terminated; shut down; the task failed");
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, a_drained_task_gets_the_token_of_its_next_pool) {
  const auto look = [this](const std::stop_token& token) {
    log.add(token.stop_requested() ? "stopped" : "fresh");
  };
  auto first = single_thread_executor();
  occupy(first);
  for (int round = 0; round < 3; ++round) {
    first.execute(look);
    first.submit(look);
  }
  first.execute([this](const std::stop_token& token) {
    ++count;
    eventually([&] { return token.stop_requested(); });
    ++count;
  });
  std::vector<Task> drained = first.shutdown_now();
  drained[0]();
  drained[1]();
  auto second = single_thread_executor();
  second.execute(std::move(drained[2]));
  second.execute(std::move(drained[3]));
  second.submit(std::move(drained[4]));
  second.submit(std::move(drained[5]));
  second.execute(std::move(drained[6]));
  eventually([this] { return count == 1; });
  second.shutdown_now();
  second.close();
  expect_log("stopped; stopped; fresh; fresh; fresh; fresh");
  CPPUNIT_ASSERT_EQUAL(2, count.load());
}

// NOLINTBEGIN(bugprone-use-after-move): that the task is still there is what this tests
CPPUNIT_TEST_FIXTURE(LifecycleTest, a_rejected_task_stays_with_its_caller) {
  auto closed = single_thread_executor();
  closed.close();
  Task task = counting();
  CPPUNIT_ASSERT_THROW(closed.execute(std::move(task)), RejectedExecution);
  CPPUNIT_ASSERT_THROW(closed.pool().execute(std::move(task)), RejectedExecution);
  CPPUNIT_ASSERT_THROW(closed.submit(std::move(task)), RejectedExecution);
  single_thread_executor().execute(std::move(task));
  CPPUNIT_ASSERT(count == 1 && !task);

  closed.set_rejection_handler(DiscardPolicy());
  task = counting();
  closed.execute(std::move(task));
  CPPUNIT_ASSERT(count == 1 && !task);
}
// NOLINTEND(bugprone-use-after-move)

/// Its offer lingers once the task is in the queue.
struct SlowToReturn : FifoQueue<> {
  explicit SlowToReturn(Log& log) : log(log) {}
  ~SlowToReturn() override { log.add("destroyed"); }
  SlowToReturn(const SlowToReturn&) = delete;
  SlowToReturn& operator=(const SlowToReturn&) = delete;

  bool offer(Task& task) override {
    const bool accepted = FifoQueue::offer(task);
    std::this_thread::sleep_for(10 * a_moment);
    log.add("offered");
    return accepted;
  }

  Log& log;
};

CPPUNIT_TEST_FIXTURE(LifecycleTest, the_destructor_waits_for_an_execute_that_is_returning) {
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.work_queue = std::make_unique<SlowToReturn>(log)});
  pool->prestart_core_thread();
  const std::jthread producer([this, &executor = *pool] { executor.execute(counting()); });
  eventually([this] { return count == 1; });
  pool.reset();
  expect_log("offered; destroyed");
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, the_destructor_waits_for_a_shutdown_that_is_returning) {
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.work_queue = std::make_unique<SlowToReturn>(log)});
  const std::stop_callback linger(pool->pool().stop_token(), [this] {
    std::this_thread::sleep_for(10 * a_moment);
    log.add("stopped");
  });
  const std::jthread stopper([&executor = *pool] { executor.shutdown_now(); });
  eventually([&] { return pool->is_shutdown(); });
  pool.reset();
  expect_log("stopped; destroyed");
}

CPPUNIT_TEST_FIXTURE(LifecycleTest, a_task_that_its_caller_runs_may_destroy_the_pool) {
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.work_queue = synchronous_queue(), .rejection_handler = CallerRunsPolicy()});
  occupy(*pool);
  pool->execute([&] {
    gate.open();
    pool.reset();
  });
  CPPUNIT_ASSERT(pool == nullptr);
}

struct MisuseTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(MisuseTest, an_empty_task_is_refused) {
  auto pool = single_thread_executor();
  const auto expect_refused = [&]<class F>(F empty) {
    CPPUNIT_ASSERT_THROW(pool.execute(F()), std::invalid_argument);
    CPPUNIT_ASSERT_THROW(pool.submit(std::move(empty)), std::invalid_argument);
  };
  expect_refused(Task());
  expect_refused(std::function<int()>());
  expect_refused(std::function<void(std::stop_token)>());
  expect_refused(std::add_pointer_t<void()>());
  CPPUNIT_ASSERT_THROW(Task()(), std::invalid_argument);
  CPPUNIT_ASSERT_EQUAL(0, pool.largest_pool_size());
}

CPPUNIT_TEST_FIXTURE(MisuseTest, a_worker_cannot_close_its_pool) {
  auto pool = single_thread_executor();
  CPPUNIT_ASSERT_THROW(pool.submit([&] { pool.close(); }).get(), std::logic_error);
  CPPUNIT_ASSERT(!pool.is_shutdown());
}

CPPUNIT_TEST_FIXTURE(MisuseTest, the_terminated_hook_cannot_close_its_pool) {
  ThreadPoolExecutor pool(
      {.terminated = [&] { pool.close(); }, .uncaught_exception_handler = log.handler()});
  pool.close();
  expect_log("ctlpool: a pool's own thread cannot close it");
}

CPPUNIT_TEST_FIXTURE(MisuseTest, a_pool_that_its_worker_destroys_finishes_and_is_freed) {
  std::atomic<bool> freed = false;
  auto pool = std::make_unique<ThreadPoolExecutor>(
      Options{.terminated = [held = on_destruction([&] { freed = true; })] {},
              .uncaught_exception_handler = log.handler()});
  occupy(*pool);
  pool->execute([&] { pool.reset(); });
  pool->execute(log.task("next task"));
  gate.open();
  eventually([&] { return freed.load(); });
  expect_log("ctlpool: a pool was destroyed by one of its own threads; next task");
}

CPPUNIT_TEST_FIXTURE(MisuseTest, a_task_s_destructor_may_use_the_pool_however_the_task_ends) {
  ThreadPoolExecutor pool(
      {.work_queue = array_queue(1), .rejection_handler = DiscardOldestPolicy()});
  const auto reentrant = [&] {
    // Another thread needs both the pool's lock and the queue's for this.
    return
        [held = on_destruction([&] { std::jthread([&] { count += pool.task_count() > 0; }); })] {};
  };
  pool.submit(reentrant()).get(); // run
  eventually([&] { return count == 1; });
  occupy(pool);
  pool.remove(pool.execute(reentrant()));
  pool.submit(reentrant()).cancel();
  pool.purge();
  pool.execute(reentrant()); // discarded as the oldest
  pool.execute(reentrant()); // returned
  pool.shutdown_now();
  pool.execute(reentrant()); // rejected
  CPPUNIT_ASSERT_EQUAL(6, count.load());
}

CPPUNIT_TEST_FIXTURE(MisuseTest, a_stop_callback_may_use_the_pool) {
  auto pool = single_thread_executor();
  const std::stop_callback callback(pool.pool().stop_token(),
                                    [&] { std::jthread([&] { count = 1 + pool.pool_size(); }); });
  pool.shutdown_now();
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

} // namespace
} // namespace ctlpool::test
