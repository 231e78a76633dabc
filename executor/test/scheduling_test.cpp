#include <memory>
#include <stop_token>

#include "manual_clock.hpp"
#include "support.hpp"

namespace ctlpool::test {
namespace {

using Clock = ManualShim::Clock;
using Scheduler = BasicScheduledThreadPoolExecutor<ManualShim>;
using Action = std::function<void()>; // one type, so that the templates are compiled once

struct SchedulingTest : PoolTest {
  Action logging(const char* entry) { return log.task(entry); }

  /// Waits until all that is due has run. For a pool with one worker.
  static void catch_up(Scheduler& pool) { pool.submit(Action(nothing)).get(); }
};

CPPUNIT_TEST_FIXTURE(SchedulingTest, runs_tasks_by_time_and_equal_ones_in_order) {
  Scheduler pool(1);
  const auto last = pool.schedule(logging("last"), 3s);
  for (const char* name : {"a", "b", "c", "d"}) pool.schedule(logging(name), 2s);
  pool.schedule(logging("first"), 1s);
  Clock::advance(1s - 1ns);
  catch_up(pool);
  expect_log("");
  CPPUNIT_ASSERT(last.get_delay() == 2s + 1ns && !last.is_periodic());
  Clock::advance(3s);
  last.get();
  expect_log("first; a; b; c; d; last");
  CPPUNIT_ASSERT(last.get_delay() < 0s);
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, keeps_to_the_real_clock) {
  ScheduledThreadPoolExecutor pool(0);
  const auto start = std::chrono::steady_clock::now();
  const auto never = pool.schedule([] {}, std::chrono::years(290));
  CPPUNIT_ASSERT(pool.schedule(std::chrono::steady_clock::now, a_moment).get() >= start + a_moment);
  CPPUNIT_ASSERT(!never.is_done() && never.cancel());
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, takes_negative_delays_for_none_and_huge_ones_for_forever) {
  Scheduler pool(1);
  const auto never = pool.schedule(logging("never"), std::chrono::hours::max());
  const auto once = pool.schedule_at_fixed_rate(logging("once"), 0s, std::chrono::years::max());
  pool.schedule(logging("at once"), std::chrono::hours::min()).get();
  expect_log("once; at once");
  CPPUNIT_ASSERT(never.get_delay() == forever && once.get_delay() == forever);
  never.cancel();
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, a_fixed_rate_catches_up_and_a_fixed_delay_does_not) {
  Scheduler pool(1);
  const auto rate = pool.schedule_at_fixed_rate(logging("rate"), 1s, 2s);
  const auto delay = pool.schedule_with_fixed_delay(logging("delay"), 2s, 2s);
  Clock::advance(6s);
  catch_up(pool);
  expect_log("rate; delay; rate; rate");
  CPPUNIT_ASSERT(rate.get_delay() == 1s && delay.get_delay() == 2s && rate.is_periodic());
  CPPUNIT_ASSERT((pool.queue().ids() == std::vector{rate.task_id(), delay.task_id()}));
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, an_exception_ends_a_periodic_task) {
  Scheduler pool(2);
  const auto task = pool.schedule_at_fixed_rate(Action([&] { ++count == 3 && fail(); }), 0s, 1s);
  Clock::advance(10s);
  CPPUNIT_ASSERT_THROW(task.get(), TaskFailure);
  pool.close();
  CPPUNIT_ASSERT_EQUAL(3, count.load());
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, refuses_bad_arguments) {
  Scheduler pool(1);
  CPPUNIT_ASSERT_THROW(pool.schedule_at_fixed_rate(logging("a"), 1s, 0s), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.schedule_with_fixed_delay(logging("a"), 1s, -1s),
                       std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.schedule(Action(), 1s), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(Scheduler(-1), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(static_cast<void>(ScheduledFuture<int>().get_delay()), std::logic_error);
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, a_cancel_frees_the_captures_and_by_policy_the_place) {
  Scheduler pool(1);
  const auto captured = std::make_shared<int>();
  CPPUNIT_ASSERT(pool.schedule(Action([captured] {}), 1s).cancel());
  CPPUNIT_ASSERT(captured.use_count() == 1 && pool.queue().size() == 1);
  pool.purge();
  pool.set_remove_on_cancel_policy(true);
  const Scheduler::Future<void> plain = pool.schedule(logging("never"), 1s);
  CPPUNIT_ASSERT(plain.cancel() && pool.queue().empty());
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, removes_by_future_and_by_id) {
  Scheduler pool(1);
  Scheduler other({.execute_existing_delayed_tasks_after_shutdown_policy = false});
  const auto first = pool.schedule(logging("never"), 1s);
  const auto second = pool.schedule_with_fixed_delay(logging("once"), 0s, 1s);
  other.schedule(logging("never"), 1s);
  catch_up(pool);
  CPPUNIT_ASSERT(!other.remove(first) && pool.remove(first) && !pool.remove(first));
  CPPUNIT_ASSERT(pool.remove(second.task_id()) && second.is_cancelled());
  CPPUNIT_ASSERT_THROW(first.get(), Abandoned);
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, stops_tokens) {
  Scheduler pool(2);
  const auto until_stopped = [&](const std::stop_token& token) {
    ++count;
    eventually([&] { return token.stop_requested(); });
  };
  const auto periodic = pool.schedule_at_fixed_rate(until_stopped, 0s, 1s);
  const auto once = pool.schedule(until_stopped, 0s);
  eventually([&] { return count == 2; });
  periodic.cancel(true);
  eventually([&] { return pool.completed_task_count() == 1; });
  pool.shutdown_now();
  once.get();
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, by_default_a_shutdown_keeps_delayed_tasks_only) {
  Scheduler pool(1);
  const auto delayed = pool.schedule(logging("delayed"), 1s);
  const auto periodic = pool.schedule_at_fixed_rate(logging("periodic"), 1s, 1s);
  pool.shutdown();
  CPPUNIT_ASSERT(periodic.is_cancelled() && !delayed.is_done());
  CPPUNIT_ASSERT_THROW(pool.schedule(logging("late"), 0s), RejectedExecution);
  Clock::advance(1s);
  pool.close();
  expect_log("delayed");
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, policies_can_be_turned_off_after_a_shutdown) {
  Scheduler pool({.continue_existing_periodic_tasks_after_shutdown_policy = true});
  const auto delayed = pool.schedule(logging("never"), 1h);
  const auto periodic = pool.schedule_at_fixed_rate(Action(counting()), 1s, 1s);
  pool.shutdown();
  Clock::advance(2s);
  eventually([&] { return count == 2; });
  pool.set_execute_existing_delayed_tasks_after_shutdown_policy(false);
  CPPUNIT_ASSERT(delayed.is_cancelled() && !periodic.is_done());
  pool.set_continue_existing_periodic_tasks_after_shutdown_policy(false);
  pool.await_termination();
  CPPUNIT_ASSERT_THROW(periodic.get(), Cancelled);
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, shutdown_now_returns_what_waits_in_order) {
  Scheduler pool(1);
  const auto second = pool.schedule(logging("second"), 2s);
  const auto periodic = pool.schedule_at_fixed_rate(logging("periodic"), 3s, 1s);
  pool.schedule(logging("first"), 1s);
  for (Task& task : pool.shutdown_now()) task();
  expect_log("first; second");
  CPPUNIT_ASSERT(!second.is_cancelled() && periodic.is_cancelled());
}

CPPUNIT_TEST_FIXTURE(SchedulingTest,
                     the_destructor_waits_until_each_timer_has_run_or_is_cancelled) {
  Scheduler pool(1);
  const auto periodic = pool.schedule_at_fixed_rate(logging("periodic"), 1s, 1s);
  const auto delayed = pool.schedule(logging("delayed"), 1s);
  const auto distant = pool.schedule(logging("never"), 1h);
  const std::jthread other([&] {
    eventually([&] { return periodic.is_cancelled(); }); // so the destructor has begun
    Clock::advance(1s);
    delayed.wait();
    distant.cancel();
  });
  pool = Scheduler(1);
  expect_log("delayed");
  CPPUNIT_ASSERT(distant.is_cancelled());
  catch_up(pool);
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, a_cancel_may_race_the_destructor) {
  for (int round = 0; round < 200; ++round) {
    std::jthread canceller;
    Scheduler pool({.remove_on_cancel_policy = round % 2 == 0});
    canceller = std::jthread([timer = pool.schedule(logging("never"), 1h)] { timer.cancel(); });
  }
  expect_log("");
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, a_handler_cannot_run_a_task_early) {
  Scheduler pool(
      {.thread_factory = [](Task) { return nullptr; }, .rejection_handler = CallerRunsPolicy()});
  CPPUNIT_ASSERT(pool.schedule(logging("delayed"), 1s).is_cancelled());
  CPPUNIT_ASSERT(pool.schedule_at_fixed_rate(logging("periodic"), 0s, 1s).is_cancelled());
  pool.schedule(logging("due"), 0s);
  expect_log("due");
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, is_an_executor_like_any_other) {
  Scheduler scheduler({.uncaught_exception_handler = log.handler()});
  BasicThreadPoolExecutor<ManualShim>& pool = scheduler;
  pool.execute(fail);
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get());
  pool.close();
  expect_log("the task failed");
}

CPPUNIT_TEST_FIXTURE(SchedulingTest, an_idle_worker_leaves_once_no_timer_waits) {
  Scheduler pool({.core_pool_size = 0, .keep_alive_time = 0s, .remove_on_cancel_policy = true});
  pool.schedule(logging("never"), 1h).cancel();
  eventually([&] {
    Clock::advance(1s);
    return pool.pool_size() == 0;
  });
}

} // namespace
} // namespace ctlpool::test
