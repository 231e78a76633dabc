#include <pthread.h>

#include <array>
#include <limits>

#include "support.hpp"

namespace ctlpool::test {
namespace {

struct ConstructionTest : PoolTest {
  static void expect_refused(Options options, std::string_view culprit) {
    try {
      const ThreadPoolExecutor pool(std::move(options));
    } catch (const std::invalid_argument& error) {
      CPPUNIT_ASSERT_MESSAGE(error.what(),
                             std::string(error.what()).find(culprit) != std::string::npos);
      return;
    }
    CPPUNIT_FAIL("a bad " + std::string(culprit) + " was accepted");
  }
};

CPPUNIT_TEST_FIXTURE(ConstructionTest, bad_sizes_are_refused) {
  expect_refused({.core_pool_size = -1}, "core_pool_size");
  expect_refused({.core_pool_size = 0, .maximum_pool_size = 0}, "maximum_pool_size");
  expect_refused({.maximum_pool_size = -1}, "maximum_pool_size");
  expect_refused({.core_pool_size = 2, .maximum_pool_size = 1}, "above maximum_pool_size");
  CPPUNIT_ASSERT_THROW(fixed_thread_pool(0), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(fixed_thread_pool(-1), std::invalid_argument);
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, bad_keep_alive_times_are_refused) {
  expect_refused({.keep_alive_time = -1ns}, "keep_alive_time");
  expect_refused({.keep_alive_time = std::chrono::hours::min()}, "keep_alive_time");
  expect_refused({.keep_alive_time = 0s, .allow_core_thread_time_out = true}, "keep_alive_time");
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, missing_parts_are_refused) {
  expect_refused({.work_queue = nullptr}, "work_queue");
  expect_refused({.thread_factory = nullptr}, "thread_factory");
  expect_refused({.rejection_handler = nullptr}, "rejection_handler");
  expect_refused({.uncaught_exception_handler = nullptr}, "uncaught_exception_handler");
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, a_new_pool_reports_its_options_and_has_no_thread) {
  const ThreadPoolExecutor pool({.core_pool_size = 2,
                                 .maximum_pool_size = 5,
                                 .keep_alive_time = 3min,
                                 .work_queue = array_queue(7),
                                 .rejection_handler = DiscardPolicy()});
  CPPUNIT_ASSERT_EQUAL(2, pool.core_pool_size());
  CPPUNIT_ASSERT_EQUAL(5, pool.maximum_pool_size());
  CPPUNIT_ASSERT(pool.keep_alive_time() == 180s);
  CPPUNIT_ASSERT(pool.queue().remaining_capacity() == 7);
  CPPUNIT_ASSERT(pool.rejection_handler().target<DiscardPolicy>() != nullptr);
  CPPUNIT_ASSERT(!pool.allows_core_thread_time_out());
  CPPUNIT_ASSERT_EQUAL(0, pool.pool_size());
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, the_largest_values_work) {
  constexpr int most = std::numeric_limits<int>::max();
  ThreadPoolExecutor pool({.core_pool_size = most,
                           .keep_alive_time = std::chrono::hours::max(),
                           .allow_core_thread_time_out = true});
  CPPUNIT_ASSERT(pool.keep_alive_time() == forever);
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get(forever - 1ns));
  pool.set_keep_alive_time(forever - 1ns);
  std::this_thread::sleep_for(a_moment);
  CPPUNIT_ASSERT_EQUAL(1, pool.pool_size());
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, durations_round_up_and_saturate) {
  using Seconds = std::chrono::duration<double>;
  CPPUNIT_ASSERT(Duration(Seconds(0.25)) == 250ms);
  CPPUNIT_ASSERT(Duration(Seconds(1e-12)) == 1ns);
  CPPUNIT_ASSERT(Duration(Seconds(std::numeric_limits<double>::infinity())) == forever);
  CPPUNIT_ASSERT(Duration(std::chrono::duration<std::uint64_t>::max()) == forever);
  CPPUNIT_ASSERT(Duration(std::chrono::years::min()) == std::chrono::nanoseconds::min());
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, a_fixed_pool_queues_beyond_its_size) {
  auto pool = fixed_thread_pool(3);
  occupy(pool, 3);
  pool.execute(nothing);
  CPPUNIT_ASSERT(pool.pool_size() == 3 && pool.queue().size() == 1);
  gate.open();
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, a_cached_pool_grows_and_reuses_idle_workers) {
  auto pool = cached_thread_pool();
  occupy(pool, 5);
  CPPUNIT_ASSERT(pool.pool_size() == 5 && pool.queue().empty());
  gate.open();
  eventually([&] {
    const int before = pool.pool_size();
    pool.submit(nothing).get();
    return pool.pool_size() == before;
  });
}

CPPUNIT_TEST_FIXTURE(ConstructionTest, a_single_thread_keeps_the_order) {
  std::vector<int> order;
  auto pool = single_thread_executor();
  for (int task = 0; task < 5000; ++task) pool.execute([&order, task] { order.push_back(task); });
  pool.close();
  CPPUNIT_ASSERT(order.size() == 5000 && std::ranges::is_sorted(order));
}

struct SettingsTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(SettingsTest, a_bad_value_is_refused_and_changes_nothing) {
  ThreadPoolExecutor pool({.core_pool_size = 2, .maximum_pool_size = 3});
  CPPUNIT_ASSERT_THROW(pool.set_core_pool_size(-1), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_core_pool_size(4), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_maximum_pool_size(1), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_maximum_pool_size(-1), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_keep_alive_time(-1s), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_thread_factory(nullptr), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(pool.set_rejection_handler(nullptr), std::invalid_argument);
  CPPUNIT_ASSERT(pool.core_pool_size() == 2 && pool.maximum_pool_size() == 3);
  CPPUNIT_ASSERT(pool.keep_alive_time() == 60s);
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get());
}

CPPUNIT_TEST_FIXTURE(SettingsTest, core_time_out_and_a_zero_keep_alive_exclude_each_other) {
  ThreadPoolExecutor pool({.keep_alive_time = 0s});
  CPPUNIT_ASSERT_THROW(pool.allow_core_thread_time_out(true), std::invalid_argument);
  pool.set_keep_alive_time(1s);
  pool.allow_core_thread_time_out(true);
  CPPUNIT_ASSERT(pool.allows_core_thread_time_out());
  CPPUNIT_ASSERT_THROW(pool.set_keep_alive_time(0s), std::invalid_argument);
}

CPPUNIT_TEST_FIXTURE(SettingsTest, a_larger_core_starts_workers_for_queued_tasks_only) {
  ThreadPoolExecutor pool({.core_pool_size = 1, .maximum_pool_size = 9});
  for (int task = 0; task < 3; ++task) pool.execute(gate.task());
  pool.set_core_pool_size(9);
  gate.await_arrivals(3);
  CPPUNIT_ASSERT_EQUAL(3, pool.pool_size());
  gate.open();
}

CPPUNIT_TEST_FIXTURE(SettingsTest, a_smaller_core_lets_idle_workers_go) {
  auto pool = fixed_thread_pool(4);
  pool.prestart_all_core_threads();
  pool.set_core_pool_size(1);
  eventually([&] { return pool.pool_size() == 1; });
}

CPPUNIT_TEST_FIXTURE(SettingsTest, a_smaller_maximum_waits_for_running_tasks) {
  ThreadPoolExecutor pool({.maximum_pool_size = 4, .work_queue = synchronous_queue()});
  occupy(pool, 4);
  pool.set_maximum_pool_size(2);
  CPPUNIT_ASSERT_EQUAL(4, pool.pool_size());
  gate.open();
  eventually([&] { return pool.pool_size() == 2; });
  CPPUNIT_ASSERT_EQUAL(0, gate.interrupted.load());
}

CPPUNIT_TEST_FIXTURE(SettingsTest, a_shorter_keep_alive_reaches_workers_that_already_wait) {
  ThreadPoolExecutor pool(
      {.maximum_pool_size = 3, .keep_alive_time = 24h, .work_queue = synchronous_queue()});
  occupy(pool, 3);
  gate.open();
  eventually([&] { return pool.active_count() == 0; });
  pool.set_keep_alive_time(1ms);
  eventually([&] { return pool.pool_size() == 1; });
  std::this_thread::sleep_for(a_moment);
  CPPUNIT_ASSERT_EQUAL(1, pool.pool_size());
}

CPPUNIT_TEST_FIXTURE(SettingsTest, core_workers_time_out_only_when_allowed) {
  ThreadPoolExecutor pool({.core_pool_size = 2, .keep_alive_time = 100us});
  pool.prestart_all_core_threads();
  std::this_thread::sleep_for(a_moment);
  CPPUNIT_ASSERT_EQUAL(2, pool.pool_size());
  pool.allow_core_thread_time_out(true);
  eventually([&] { return pool.pool_size() == 0; });
  CPPUNIT_ASSERT_EQUAL(1, pool.submit(counting()).get());
}

CPPUNIT_TEST_FIXTURE(SettingsTest, prestart_stops_at_the_core_size_and_at_shutdown) {
  ThreadPoolExecutor pool({.core_pool_size = 3, .maximum_pool_size = 5});
  CPPUNIT_ASSERT(pool.prestart_core_thread());
  CPPUNIT_ASSERT_EQUAL(2, pool.prestart_all_core_threads());
  CPPUNIT_ASSERT(!pool.prestart_core_thread());
  CPPUNIT_ASSERT_EQUAL(3, pool.pool_size());
  pool.close();
  CPPUNIT_ASSERT(!pool.prestart_core_thread() && pool.prestart_all_core_threads() == 0);
}

CPPUNIT_TEST_FIXTURE(SettingsTest, statistics_follow_the_tasks) {
  auto pool = fixed_thread_pool(2);
  CPPUNIT_ASSERT(pool.task_count() == 0 && pool.largest_pool_size() == 0);
  occupy(pool, 2);
  pool.execute(nothing);
  CPPUNIT_ASSERT(pool.active_count() == 2 && pool.pool_size() == 2);
  CPPUNIT_ASSERT(pool.task_count() == 3 && pool.completed_task_count() == 0);
  gate.open();
  pool.close();
  CPPUNIT_ASSERT(pool.active_count() == 0 && pool.pool_size() == 0);
  CPPUNIT_ASSERT(pool.task_count() == 3 && pool.completed_task_count() == 3);
  CPPUNIT_ASSERT_EQUAL(2, pool.largest_pool_size());
}

CPPUNIT_TEST_FIXTURE(SettingsTest, the_description_is_one_line) {
  auto pool = fixed_thread_pool(1);
  occupy(pool);
  pool.execute(nothing);
  log.add(pool.to_string());
  pool.shutdown();
  log.add(to_string(pool.pool()));
  gate.open();
  pool.close();
  log.add(pool.to_string());
  expect_log("RUNNING, 1 thread, 1 active, 1 queued, 0 completed; "
             "SHUTDOWN, 1 thread, 1 active, 1 queued, 0 completed; "
             "TERMINATED, 0 threads, 0 active, 0 queued, 2 completed");
}

struct ThreadNameTest : PoolTest {
  static std::string name() { return Thread::current().name(); }
  static std::string system_name() {
    std::array<char, 16> shown{};
    pthread_getname_np(pthread_self(), shown.data(), shown.size());
    return shown.data();
  }
};

CPPUNIT_TEST_FIXTURE(ThreadNameTest, default_names_count_pools_and_threads) {
  auto pool = fixed_thread_pool(2);
  const std::string first = pool.submit(name).get();
  CPPUNIT_ASSERT(first.starts_with("pool-") && first.ends_with("-thread-1"));
  CPPUNIT_ASSERT_EQUAL(first.substr(0, first.size() - 1) + "2", pool.submit(name).get());
  CPPUNIT_ASSERT(fixed_thread_pool(1).submit(name).get() != first);
  CPPUNIT_ASSERT(name().empty());
}

CPPUNIT_TEST_FIXTURE(ThreadNameTest, the_system_shows_a_prefix_and_the_number) {
  auto pool = fixed_thread_pool(3, named_threads("io"));
  log.add(pool.submit(system_name).get());
  pool.set_thread_factory(named_threads("thumbnail-renderer"));
  log.add(pool.submit(system_name).get());
  log.add(pool.submit(name).get());
  log.add(pool.thread_factory()(nothing)->name());
  expect_log("io-1; thumbnai~erer-1; thumbnail-renderer-2; thumbnail-renderer-3");
}

struct ResizeTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(ResizeTest, both_sizes_change_or_neither) {
  auto pool = fixed_thread_pool(1);
  for (int task = 0; task < 3; ++task) pool.execute(gate.task());
  CPPUNIT_ASSERT_THROW(pool.resize(3, 2), std::invalid_argument);
  CPPUNIT_ASSERT(pool.core_pool_size() == 1 && pool.maximum_pool_size() == 1);
  pool.resize(3, 4);
  gate.await_arrivals(3);
  gate.open();
  pool.resize(1, 2);
  CPPUNIT_ASSERT(pool.core_pool_size() == 1 && pool.maximum_pool_size() == 2);
  eventually([&] { return pool.pool_size() == 1; });
}

CPPUNIT_TEST_FIXTURE(ResizeTest, of_two_setters_that_conflict_one_is_refused) {
  // The hook holds the pool's lock, so both calls begin before either can end.
  ThreadPoolExecutor pool({.maximum_pool_size = 2, .on_shutdown = gate.task()});
  const auto call = [&](auto setter, auto value) {
    return std::jthread([this, &pool, setter, value] {
      try {
        (pool.*setter)(value);
      } catch (const std::invalid_argument&) {
        ++count;
      }
    });
  };
  {
    const std::jthread holder([&] { pool.shutdown(); });
    gate.await_arrivals(1);
    const std::array setters{call(&ThreadPoolExecutor::set_core_pool_size, 2),
                             call(&ThreadPoolExecutor::set_maximum_pool_size, 1),
                             call(&ThreadPoolExecutor::allow_core_thread_time_out, true),
                             call(&ThreadPoolExecutor::set_keep_alive_time, 0s)};
    std::this_thread::sleep_for(a_moment);
    const bool have_waited = pool.core_pool_size() == 1 && pool.maximum_pool_size() == 2 &&
                             !pool.allows_core_thread_time_out() && pool.keep_alive_time() > 0s;
    gate.open();
    CPPUNIT_ASSERT(have_waited);
  }
  CPPUNIT_ASSERT_EQUAL(2, count.load());
}

CPPUNIT_TEST_FIXTURE(ResizeTest, ensure_prestart_fills_the_core_or_starts_one_worker) {
  for (const int core : {0, 2}) {
    ThreadPoolExecutor pool({.core_pool_size = core, .maximum_pool_size = 4});
    for (int call = 0; call < 3; ++call) pool.pool().ensure_prestart();
    CPPUNIT_ASSERT_EQUAL(std::max(core, 1), pool.pool_size());
  }
}

} // namespace
} // namespace ctlpool::test
