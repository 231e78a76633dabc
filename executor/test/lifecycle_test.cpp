#include <functional>
#include <memory>

#include "support.hpp"

namespace ctlpool::test {
namespace {

/// Runs an action when its last copy is destroyed.
std::shared_ptr<void> on_destruction(const std::function<void()>& action) {
  return {nullptr, [action](void*) { action(); }};
}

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
