#include <functional>
#include <memory>
#include <ranges>

#include "support.hpp"

namespace ctlpool::test {
namespace {

using Functions = std::vector<std::function<int()>>;

auto returning(int value) {
  return [value] { return value; };
}

struct InvokeTest : PoolTest {
  /// Succeeds only after the next task has started.
  auto after_an_arrival(int value) {
    return [this, value] {
      gate.await_arrivals(1);
      return value;
    };
  }

  void expect_the_rest_cancelled() {
    pool.close();
    CPPUNIT_ASSERT(gate.interrupted == gate.arrived && count == 0);
  }

  ThreadPoolExecutor pool = fixed_thread_pool(2);
};

CPPUNIT_TEST_FIXTURE(InvokeTest, all_returns_done_futures_in_order) {
  const Functions functions{returning(1), fail, returning(3)};
  for (const Duration timeout : {forever, Duration(patience)}) {
    const std::vector<Future<int>> futures = pool.invoke_all(functions, timeout);
    CPPUNIT_ASSERT(futures.size() == 3 && std::ranges::all_of(futures, &Future<int>::is_done));
    CPPUNIT_ASSERT(futures[0].get() == 1 && futures[2].get() == 3);
    CPPUNIT_ASSERT_THROW(futures[1].get(), TaskFailure);
  }
}

CPPUNIT_TEST_FIXTURE(InvokeTest, an_empty_batch_suits_all_but_not_any) {
  CPPUNIT_ASSERT(pool.invoke_all(Functions()).empty() && pool.invoke_all(Functions(), 0s).empty());
  CPPUNIT_ASSERT_THROW(pool.invoke_any(Functions()), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.invoke_any(Functions(), 1s), std::invalid_argument);
}

CPPUNIT_TEST_FIXTURE(InvokeTest, an_empty_function_is_refused_before_any_runs) {
  const Functions functions{counting(), nullptr};
  CPPUNIT_ASSERT_THROW(pool.invoke_all(functions), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions, 1s), std::invalid_argument);
  CPPUNIT_ASSERT_EQUAL(0, pool.largest_pool_size());
}

CPPUNIT_TEST_FIXTURE(InvokeTest, only_a_container_that_is_an_rvalue_loses_its_functions) {
  Functions kept{returning(1)};
  pool.invoke_all(kept);
  pool.invoke_all(std::views::all(kept));
  CPPUNIT_ASSERT(kept[0] != nullptr);
  const auto owning = [](int value) {
    return [owned = std::make_unique<int>(value)]() mutable { return std::move(owned); };
  };
  std::vector<decltype(owning(0))> move_only;
  move_only.push_back(owning(5));
  CPPUNIT_ASSERT_EQUAL(5, *pool.invoke_any(std::move(move_only)));
  const auto futures = pool.invoke_all(std::views::iota(0, 1000) | std::views::transform(owning));
  CPPUNIT_ASSERT_EQUAL(999, *futures.back().get());
}

CPPUNIT_TEST_FIXTURE(InvokeTest, a_timed_all_cancels_what_is_not_done) {
  pool =
      ThreadPoolExecutor({.work_queue = array_queue(2), .rejection_handler = CallerRunsPolicy()});
  // The queue is full when the fourth arrives, so this thread runs it before the time is up.
  const auto futures =
      pool.invoke_all(Functions{gate.task(), counting(), counting(), returning(4)}, 500ms);
  CPPUNIT_ASSERT(futures[0].is_cancelled() && futures[1].is_cancelled() && futures[3].get() == 4);
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, all_starts_nothing_once_the_time_is_up) {
  CPPUNIT_ASSERT(pool.invoke_all(Functions{counting()}, -1s).at(0).is_cancelled());
  CPPUNIT_ASSERT_EQUAL(0, pool.largest_pool_size());
}

CPPUNIT_TEST_FIXTURE(InvokeTest, an_interrupt_cancels_the_batch) {
  const Functions functions{gate.task(), gate.task(), counting()};
  this_thread::interrupt();
  CPPUNIT_ASSERT_THROW(pool.invoke_all(functions), Interrupted);
  this_thread::interrupt();
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions), Interrupted);
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, a_rejection_cancels_the_batch) {
  pool = ThreadPoolExecutor({.work_queue = array_queue(1)});
  const Functions functions{gate.task(), counting(), counting()};
  CPPUNIT_ASSERT_THROW(pool.invoke_all(functions), RejectedExecution);
  pool = ThreadPoolExecutor({.work_queue = array_queue(1)});
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions), RejectedExecution);
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, dropped_tasks_hang_neither) {
  pool.set_rejection_handler(DiscardPolicy());
  const auto stop = [this] {
    eventually([this] { return pool.queue().size() == 1; });
    return static_cast<int>(pool.shutdown_now().size());
  };
  const auto futures = pool.invoke_all(Functions{gate.task(), stop, counting()});
  CPPUNIT_ASSERT_THROW(futures[2].get(), Abandoned);
  CPPUNIT_ASSERT_THROW(pool.invoke_any(Functions{counting(), counting()}), Abandoned);
}

CPPUNIT_TEST_FIXTURE(InvokeTest, any_skips_failures_and_cancels_the_rest) {
  CPPUNIT_ASSERT_EQUAL(2, pool.invoke_any(Functions{fail, after_an_arrival(2), gate.task()}));
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, any_throws_the_last_failure) {
  pool = single_thread_executor();
  const Functions functions{[]() -> int { throw std::out_of_range(""); }, fail};
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions), TaskFailure);
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions, patience), TaskFailure);
}

CPPUNIT_TEST_FIXTURE(InvokeTest, a_timed_any_gives_up) {
  const Functions functions{fail, gate.task(), gate.task(), counting()};
  CPPUNIT_ASSERT_THROW(pool.invoke_any(functions, a_moment), TimedOut);
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, any_hands_over_no_more_tasks_after_a_success) {
  pool = ThreadPoolExecutor(
      {.work_queue = synchronous_queue(), .rejection_handler = CallerRunsPolicy()});
  CPPUNIT_ASSERT_EQUAL(3, pool.invoke_any(Functions{gate.task(), fail, returning(3), counting()}));
  expect_the_rest_cancelled();
}

CPPUNIT_TEST_FIXTURE(InvokeTest, any_stops_the_tokens_of_the_losers) {
  const std::vector<std::function<void(std::stop_token)>> functions{
      [this](const std::stop_token& token) {
        ++count;
        while (!token.stop_requested()) std::this_thread::yield();
      },
      [this](const std::stop_token&) { eventually([this] { return count == 1; }); }};
  pool.invoke_any(functions);
  pool.shutdown();
  CPPUNIT_ASSERT(pool.await_termination(patience));
}

CPPUNIT_TEST_FIXTURE(InvokeTest, all_without_time_leaves_an_interrupt_set) {
  this_thread::interrupt();
  CPPUNIT_ASSERT(pool.invoke_all(Functions{counting()}, 0s).at(0).is_cancelled());
  CPPUNIT_ASSERT(this_thread::interrupted());
}

CPPUNIT_TEST_FIXTURE(InvokeTest, a_timed_any_hands_over_tasks_after_its_time_is_up) {
  pool = ThreadPoolExecutor(
      {.work_queue = synchronous_queue(), .rejection_handler = CallerRunsPolicy()});
  CPPUNIT_ASSERT_EQUAL(3, pool.invoke_any(Functions{gate.task(), fail, returning(3)}, 1ns));
}

} // namespace
} // namespace ctlpool::test
