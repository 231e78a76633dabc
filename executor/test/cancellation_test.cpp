// pthread_cancel and pthread_exit, which end a thread by unwinding its stack.

#include <pthread.h>

#include <array>
#include <functional>

#include "support.hpp"

namespace ctlpool::test {
namespace {

[[noreturn]] void end_thread() { pthread_exit(nullptr); }

struct CancellationTest : PoolTest {
  /// Cancels a thread once it has had time to block in `wait`, and expects that to end it.
  void cancel_in(const std::function<void()>& wait) {
    std::thread waiter([&] {
      wait();
      log.add("the wait returned");
    });
    std::this_thread::sleep_for(a_moment);
    pthread_cancel(waiter.native_handle());
    waiter.join();
    expect_log("");
  }
};

CPPUNIT_TEST_FIXTURE(CancellationTest, a_worker_that_exits_is_replaced) {
  ThreadPoolExecutor pool({.uncaught_exception_handler = log.handler()});
  pool.execute([held = on_destruction(counting())] { end_thread(); });
  const auto ended = pool.submit([held = on_destruction(counting())] { end_thread(); });
  CPPUNIT_ASSERT_EQUAL(3, pool.submit(counting()).get());
  CPPUNIT_ASSERT_THROW(ended.get(), Abandoned);
  pool.execute(end_thread);
  pool.close();
  expect_log("");
}

CPPUNIT_TEST_FIXTURE(CancellationTest, a_hook_may_end_its_worker_too) {
  const auto at_first = [this](const auto&...) {
    if (++count < 3) end_thread();
  };
  ThreadPoolExecutor pool({.before_execute = at_first, .after_execute = at_first});
  const std::array futures{pool.submit(nothing), pool.submit(nothing), pool.submit(nothing)};
  pool.close();
  CPPUNIT_ASSERT(futures[0].is_cancelled() && !futures[2].is_cancelled());
}

CPPUNIT_TEST_FIXTURE(CancellationTest, a_worker_that_is_cancelled_in_a_task_is_replaced) {
  auto pool = single_thread_executor();
  const pthread_t worker = pool.submit(pthread_self).get();
  const auto blocked = pool.submit(gate.task());
  const auto next = pool.submit(counting());
  gate.await_arrivals(1);
  pthread_cancel(worker);
  CPPUNIT_ASSERT_THROW(blocked.get(), Abandoned);
  CPPUNIT_ASSERT(next.get() == 1 && !blocked.cancel(true));
  gate.open();
}

CPPUNIT_TEST_FIXTURE(CancellationTest, an_idle_worker_that_is_cancelled_is_replaced) {
  std::array queues{linked_queue(), array_queue(1), synchronous_queue()};
  for (auto& queue : queues) {
    ThreadPoolExecutor pool({.maximum_pool_size = 2, .work_queue = std::move(queue)});
    const auto watch_thread = [this] {
      thread_local const auto at_exit = on_destruction(counting());
      return pthread_self();
    };
    count = 0;
    pthread_cancel(pool.submit(watch_thread).get());
    eventually([this] { return count == 1; });
    CPPUNIT_ASSERT(pool.pool_size() == 1 && pool.submit(counting()).get() == 2);
  }
}

CPPUNIT_TEST_FIXTURE(CancellationTest, a_cancellation_that_is_pending_spares_the_terminated_hook) {
  ThreadPoolExecutor pool({.terminated = [this] {
    pthread_testcancel();
    ++count;
  }});
  pool.execute([&] {
    pool.shutdown();
    pthread_cancel(pthread_self());
  });
  CPPUNIT_ASSERT(pool.await_termination(patience) && count == 1);
}

CPPUNIT_TEST_FIXTURE(CancellationTest, a_waiter_that_is_cancelled_leaves_no_trace) {
  auto pool = single_thread_executor();
  const auto future = pool.submit(gate.task());
  const std::jthread other([&] { count += future.get() ? 1 : 0; });
  cancel_in([&] { future.get(); });
  cancel_in([&] { future.wait(patience); });
  cancel_in([&] {
    try {
      fail();
    } catch (const TaskFailure&) {
      future.get();
    }
  });
  cancel_in([&] { pool.invoke_all(std::array{counting()}); });
  cancel_in([&] { pool.invoke_any(std::array{counting()}); });
  cancel_in([&] { pool.await_termination(); });
  cancel_in([&] { pool.close(); });
  cancel_in([] { this_thread::sleep_for(forever); });
  gate.open();
  pool.close();
  eventually([this] { return count == 1; });
}

CPPUNIT_TEST_FIXTURE(CancellationTest, a_cancellation_waits_for_the_destructor) {
  std::thread([this] {
    {
      auto pool = single_thread_executor();
      pool.execute([this] {
        std::this_thread::sleep_for(a_moment);
        ++count;
      });
      pthread_cancel(pthread_self());
    }
    pthread_testcancel();
    ++count;
  }).join();
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

} // namespace
} // namespace ctlpool::test
