#include <pthread.h>

#include <cstdlib>
#include <functional>
#include <new>

#include "support.hpp"

namespace {

/// The calling thread's allocations before one fails; negative if none is to.
thread_local long allocations_left = -1;
thread_local bool failure_lasts = false;
thread_local bool has_failed = false;

} // namespace

void* operator new(std::size_t size) {
  if (allocations_left == 0) {
    has_failed = true;
    if (!failure_lasts) --allocations_left;
    throw std::bad_alloc();
  }
  if (allocations_left > 0) --allocations_left;
  if (void* const memory = std::malloc(size)) return memory;
  throw std::bad_alloc();
}
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace ctlpool::test {
namespace {

/// While one exists the system really refuses new threads, since their stacks would not fit.
class NoThreads {
public:
  NoThreads() {
    pthread_getattr_default_np(&usual_);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60);
    pthread_setattr_default_np(&huge);
  }
  NoThreads(const NoThreads&) = delete;
  NoThreads& operator=(const NoThreads&) = delete;
  ~NoThreads() { pthread_setattr_default_np(&usual_); }

private:
  pthread_attr_t usual_{};
};

struct NoThreadTest : PoolTest {
  void expect_rejection(ThreadPoolExecutor& pool) {
    CPPUNIT_ASSERT_THROW(pool.execute(counting()), RejectedExecution);
    CPPUNIT_ASSERT(!pool.prestart_core_thread());
    CPPUNIT_ASSERT(pool.pool().ctl() == Ctl::running && pool.task_count() == 0);
  }
};

CPPUNIT_TEST_FIXTURE(NoThreadTest, execute_rejects_and_the_pool_recovers) {
  auto pool = fixed_thread_pool(2);
  {
    const NoThreads no_threads;
    expect_rejection(pool);
  }
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get());
}

CPPUNIT_TEST_FIXTURE(NoThreadTest, a_factory_may_return_null) {
  auto pool = cached_thread_pool([](Task) { return nullptr; });
  expect_rejection(pool);
}

CPPUNIT_TEST_FIXTURE(NoThreadTest, what_a_factory_throws_goes_to_the_handler) {
  ThreadPoolExecutor pool(
      {.thread_factory = [](Task) -> std::unique_ptr<Thread> { throw TaskFailure(); },
       .uncaught_exception_handler = log.handler()});
  expect_rejection(pool);
  CPPUNIT_ASSERT(log.text().starts_with("the task failed"));
}

CPPUNIT_TEST_FIXTURE(NoThreadTest, a_worker_that_exists_serves_the_task_instead) {
  auto pool = fixed_thread_pool(2);
  pool.prestart_core_thread();
  const NoThreads no_threads;
  CPPUNIT_ASSERT(pool.submit(counting()).get() == 1 && pool.pool_size() == 1);
}

CPPUNIT_TEST_FIXTURE(NoThreadTest, queued_tasks_run_when_a_dead_worker_cannot_be_replaced) {
  ThreadPoolExecutor pool({.uncaught_exception_handler = [](const auto&) {}});
  occupy(pool);
  for (int round = 0; round < 3; ++round) {
    pool.execute(fail);
    pool.execute(counting());
  }
  const NoThreads no_threads;
  gate.open();
  pool.close();
  CPPUNIT_ASSERT_EQUAL(3, count.load());
}

CPPUNIT_TEST_FIXTURE(NoThreadTest, queued_tasks_run_when_a_thread_that_stands_in_exits) {
  ThreadPoolExecutor pool({.uncaught_exception_handler = [](const auto&) {}});
  occupy(pool);
  pool.execute(fail);
  pool.execute([] { pthread_exit(nullptr); });
  pool.execute(counting());
  const NoThreads no_threads;
  gate.open();
  pool.close();
  CPPUNIT_ASSERT_EQUAL(1, count.load());
}

struct NoMemoryTest : PoolTest {
  /// Lets each allocation of `action` fail in turn, alone and with all that follow it. The action
  /// hands over one counting task, which must run if, and only if, the action succeeds.
  void fail_each_allocation(int busy_workers, int queued,
                            const std::function<void(ThreadPoolExecutor&)>& action) {
    for (const bool lasts : {false, true}) {
      long allowed = 0;
      while (fails_after(allowed, lasts, busy_workers, queued, action)) ++allowed;
      CPPUNIT_ASSERT(allowed > 0);
    }
  }

  bool fails_after(long allowed, bool lasts, int busy_workers, int queued,
                   const std::function<void(ThreadPoolExecutor&)>& action) {
    Gate busy;
    ThreadPoolExecutor pool({.uncaught_exception_handler = [](const auto&) {}});
    for (; busy_workers > 0; --busy_workers) pool.execute(busy.task());
    for (int task = 0; task < queued; ++task) pool.execute(counting());
    count = 0;
    failure_lasts = lasts;
    allocations_left = allowed;
    bool accepted = true;
    try {
      action(pool);
    } catch (const std::bad_alloc&) {
      accepted = false;
    } catch (const RejectedExecution&) {
      accepted = false;
    }
    allocations_left = -1;
    busy.open();
    pool.execute(counting());
    pool.close();
    CPPUNIT_ASSERT_EQUAL(queued + (accepted ? 2 : 1), count.load());
    return std::exchange(has_failed, false);
  }
};

CPPUNIT_TEST_FIXTURE(NoMemoryTest, while_starting_a_worker) {
  fail_each_allocation(0, 0, [this](ThreadPoolExecutor& pool) { pool.execute(counting()); });
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, while_the_queue_grows) {
  fail_each_allocation(1, 4, [this](ThreadPoolExecutor& pool) { pool.execute(counting()); });
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, in_submit) {
  fail_each_allocation(0, 0, [this](ThreadPoolExecutor& pool) {
    pool.submit([this](const std::stop_token&) { ++count; });
  });
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, a_task_that_cannot_be_submitted_stays_with_its_caller) {
  fail_each_allocation(0, 0, [this](ThreadPoolExecutor& pool) {
    Task task = counting();
    try {
      pool.submit(std::move(task));
    } catch (...) {
      allocations_left = -1;
      CPPUNIT_ASSERT(task); // NOLINT(bugprone-use-after-move): that is the test
      throw;
    }
  });
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, in_invoke_all) {
  fail_each_allocation(
      0, 0, [this](ThreadPoolExecutor& pool) { pool.invoke_all(std::array{counting()}); });
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, closing_needs_none) {
  auto pool = fixed_thread_pool(2);
  for (int task = 0; task < 10; ++task) pool.execute(counting());
  allocations_left = 0;
  pool.close();
  allocations_left = -1;
  CPPUNIT_ASSERT(!has_failed && count == 10);
}

/// As a queue of timers does, it keeps a task back from remove_if.
struct HoldsOneBack : FifoQueue<> {
  std::vector<Task> remove_if(bool (* /*matches*/)(Task&)) override {
    return FifoQueue::remove_if([](Task& task) { return !task.takes_pool_token(); });
  }
};

CPPUNIT_TEST_FIXTURE(NoMemoryTest, shutdown_now_stops_everything_and_loses_nothing) {
  long allowed = 0;
  do {
    Gate busy;
    ThreadPoolExecutor pool({.work_queue = std::make_unique<HoldsOneBack>()});
    const auto stopped = pool.submit([&](const std::stop_token& token) {
      const bool was_interrupted = !busy.pass();
      eventually([&] { return token.stop_requested(); });
      return was_interrupted;
    });
    busy.await_arrivals(1);
    for (int task = 0; task < 9; ++task) pool.execute(nothing);
    pool.execute([](const std::stop_token&) {});
    std::vector<Task> returned;
    failure_lasts = true;
    allocations_left = allowed++;
    try {
      returned = pool.shutdown_now();
    } catch (const std::bad_alloc&) {
      allocations_left = -1;
      CPPUNIT_ASSERT(stopped.get() && pool.await_termination(patience));
      returned = pool.shutdown_now();
    }
    allocations_left = -1;
    CPPUNIT_ASSERT_EQUAL(std::size_t{10}, returned.size());
  } while (std::exchange(has_failed, false));
  CPPUNIT_ASSERT(allowed > 2);
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, an_interrupted_close_needs_none) {
  auto pool = single_thread_executor();
  occupy(pool);
  const auto queued = pool.submit(nothing);
  this_thread::interrupt();
  failure_lasts = true;
  allocations_left = 0;
  pool.close();
  allocations_left = -1;
  CPPUNIT_ASSERT(std::exchange(has_failed, false) && this_thread::interrupted());
  CPPUNIT_ASSERT_THROW(queued.get(0s), Abandoned);
}

CPPUNIT_TEST_FIXTURE(NoMemoryTest, an_array_queue_needs_none_once_it_is_made) {
  for (const std::size_t capacity : {1, 4, 5, 256, 1000}) {
    const auto queue = array_queue(capacity);
    allocations_left = 0;
    for (int round = 0; round < 3000; ++round) {
      for (Task task = nothing; queue->offer(task); task = nothing) ++count;
      queue->poll();
    }
    allocations_left = -1;
    CPPUNIT_ASSERT(!has_failed && std::cmp_equal(count.exchange(0), capacity + 2999));
  }
}

} // namespace
} // namespace ctlpool::test
