// Pools in a program that reads the clock and names its threads, on the standard library alone.

#include <ctlpool/portable.hpp>
#include <latch>

#include "cases.h"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

CASE(a_timer_is_not_early) { // verified
  ctlpool::ScheduledThreadPoolExecutor timers(1);
  const auto start = Clock::now();
  assert(timers.schedule([] { return Clock::now(); }, 20ms).get() - start >= 20ms);
}

CASE(a_timer_may_be_late) { // assertions
  ctlpool::ScheduledThreadPoolExecutor timers(1);
  const auto start = Clock::now();
  assert(timers.schedule([] { return Clock::now(); }, 20ms).get() - start < 1h); // here
}

CASE(a_periodic_task_is_cancelled) { // verified
  std::atomic<bool> has_run = false;
  ctlpool::ScheduledThreadPoolExecutor timers(1);
  auto beat = timers.schedule_with_fixed_delay(
      [&] {
        has_run = true;
        has_run.notify_one();
      },
      0ms, 5ms);
  has_run.wait(false);
  assert(beat.cancel());
}

CASE(a_timer_is_dropped_at_a_stop) { // verified
  ctlpool::ScheduledThreadPoolExecutor timers(1);
  auto late = timers.schedule([] {}, 1h);
  timers.shutdown_now();
  late.wait();
}

CASE(a_sleep_takes_its_time) { // verified
  const auto start = Clock::now();
  ctlpool::single_thread_executor().execute([] { ctlpool::this_thread::sleep_for(5ms); });
  assert(Clock::now() - start >= 5ms);
}

CASE(a_wait_that_times_out_has_taken_its_time) { // verified
  auto pool = ctlpool::single_thread_executor();
  const auto start = Clock::now();
  assert(!pool.await_termination(5ms) && Clock::now() - start >= 5ms);
}

CASE(a_worker_stays_for_the_keep_alive_time) { // verified
  auto pool = ctlpool::cached_thread_pool();
  const auto start = Clock::now();
  pool.execute([] {});
  assert(pool.pool_size() == 1 || Clock::now() - start >= 60s);
}

CASE(threads_have_their_names) { // verified
  const auto own_name = [] { return ctlpool::Thread::current().name(); };
  assert(own_name().empty());
  assert(ctlpool::single_thread_executor().submit(own_name).get() == "pool-1-thread-1");
  assert(ctlpool::fixed_thread_pool(1, ctlpool::named_threads("io")).submit(own_name).get() ==
         "io-1");
}
