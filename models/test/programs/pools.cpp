// What a program may do with a pool on the model's shim. No property of the pool may object to a
// correct one, and the shim may hide no fault.

#include <pthread.h>

#include <condition_variable>
#include <ctlpool/ctlpool.hpp>
#include <latch>
#include <set>
#include <unordered_set>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;
using ctlpool::Task;
using ctlpool::ThreadPoolExecutor;

static void nothing() {}
static void ignore(const std::exception_ptr& /*error*/) {}

static bool accepts(ThreadPoolExecutor& pool, Task task) {
  try {
    pool.execute(std::move(task));
    return true;
  } catch (const ctlpool::RejectedExecution&) {
    return false;
  }
}

// ---- Ordering

CASE(tasks_on_two_workers_race) { // no-data-race
  auto pool = ctlpool::fixed_thread_pool(2);
  int count = 0;
  for (int task = 0; task < 2; ++task) pool.execute([&] { ++count; }); // here
  pool.close();
}

CASE(tasks_on_one_worker_are_ordered) { // verified
  auto pool = ctlpool::single_thread_executor();
  int count = 0;
  for (int task = 0; task < 2; ++task) pool.execute([&] { ++count; });
  assert(pool.submit([&] { return count; }).get() == 2);
}

CASE(a_task_outlives_what_it_uses) { // no-use-after-free
  auto pool = ctlpool::single_thread_executor();
  std::atomic<int> local = 0;
  pool.execute([&] { local.load(); });
}

CASE(two_pools_order_nothing) { // no-data-race
  int count = 0;
  auto one = ctlpool::single_thread_executor();
  auto other = ctlpool::single_thread_executor();
  one.execute([&] { ++count; });
  other.execute([&] { ++count; });
}

CASE(the_statistics_count_each_task) { // verified
  auto pool = ctlpool::single_thread_executor();
  pool.execute(nothing);
  assert(pool.completed_task_count() <= 1);
  pool.close();
  assert(pool.completed_task_count() == 1 && pool.largest_pool_size() == 1);
}

CASE(a_future_is_done_before_its_task_counts) { // assertions
  auto pool = ctlpool::single_thread_executor();
  pool.submit(nothing).get();
  assert(pool.completed_task_count() == 1); // here
}

// ---- Several pools

CASE(a_task_waits_for_its_own_pool) { // no-deadlock
  auto pool = ctlpool::single_thread_executor();
  pool.submit([&] { pool.submit(nothing).get(); }).get();
}

CASE(a_task_waits_for_another_pool) { // verified
  auto inner = ctlpool::single_thread_executor();
  auto outer = ctlpool::single_thread_executor();
  assert(outer.submit([&] { return inner.submit([] { return 7; }).get(); }).get() == 7);
}

CASE(a_task_owns_a_pool) { // verified
  auto outer = ctlpool::single_thread_executor();
  outer.execute([] { ctlpool::single_thread_executor().execute(nothing); });
  outer.shutdown_now();
}

CASE(a_hook_closes_another_pool) { // verified
  bool ran = false;
  auto second = ctlpool::single_thread_executor();
  ThreadPoolExecutor first({.terminated = [&] { second.close(); }});
  first.execute([&] { second.execute([&] { ran = true; }); });
  first.close();
  assert(ran);
}

CASE(many_pools_come_and_go) { // verified
  for (int round = 0; round < 12; ++round) ctlpool::single_thread_executor().execute(nothing);
}

CASE(many_pools_live_at_once) { // verified
  std::vector<ThreadPoolExecutor> pools;
  for (int made = 0; made < 12; ++made) pools.push_back(ctlpool::single_thread_executor());
  pools.back().execute(nothing);
}

CASE(a_pool_is_refused_its_options) { // verified
  const auto is_refused = [](ctlpool::Options options) {
    try {
      const ThreadPoolExecutor pool(std::move(options));
      return false;
    } catch (const std::invalid_argument&) {
      return true;
    }
  };
  assert(is_refused({.core_pool_size = 2, .maximum_pool_size = 1}));
  assert(is_refused({.work_queue = nullptr}) && is_refused({.thread_factory = nullptr}));
  assert(!is_refused({}));
}

// ---- The end of a pool

CASE(a_pool_is_destroyed_once_its_task_has_run) { // verified
  auto pool = std::make_unique<ThreadPoolExecutor>(ctlpool::Options());
  std::latch has_run(1);
  std::thread producer([&, &executor = *pool] { executor.execute([&] { has_run.count_down(); }); });
  has_run.wait();
  pool.reset();
  producer.join();
}

CASE(a_pool_is_destroyed_before_a_call_begins) { // no-data-race
  auto pool = std::make_unique<ThreadPoolExecutor>(ctlpool::Options());
  std::thread producer([&executor = *pool] { executor.shutdown(); });
  pool.reset();
  producer.join();
}

CASE(a_pool_is_destroyed_by_its_own_task) { // verified
  static std::latch is_over(1);
  auto* const pool = new ThreadPoolExecutor(
      {.terminated = [] { is_over.count_down(); }, .uncaught_exception_handler = ignore});
  pool->execute([pool] { delete pool; });
  is_over.wait();
}

CASE(a_static_pool_closes_at_exit) { // verified
  static auto pool = ctlpool::single_thread_executor();
  pool.execute(nothing);
}

CASE(a_task_exits_the_process) { // verified
  static auto pool = ctlpool::single_thread_executor();
  pool.submit([] { std::exit(0); }).get();
}

CASE(a_task_ends_its_thread) { // verified
  auto pool = ctlpool::single_thread_executor();
  pool.execute([] { pthread_exit(nullptr); });
  assert(pool.submit([] { return 1; }).get() == 1);
  std::thread([&] { pool.close(); }).join();
}

// ---- Interrupts and tokens

CASE(a_cancel_ends_a_sleep) { // verified --time-outs never
  auto pool = ctlpool::single_thread_executor();
  auto sleeper = pool.submit([] { ctlpool::this_thread::sleep_for(1h); });
  auto next = pool.submit([] { return ctlpool::this_thread::is_interrupted(); });
  sleeper.cancel(true);
  assert(!next.get());
}

CASE(a_cancel_without_an_interrupt_does_not) { // no-deadlock --time-outs never
  auto pool = ctlpool::single_thread_executor();
  pool.submit([] { ctlpool::this_thread::sleep_for(1h); }).cancel();
}

CASE(a_token_ends_a_wait) { // verified
  auto pool = ctlpool::single_thread_executor();
  pool.execute([](std::stop_token token) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait(lock, token, [] { return false; });
  });
  pool.shutdown_now();
}

CASE(the_program_interrupts_a_worker) { // verified
  auto pool = ctlpool::single_thread_executor();
  ctlpool::Thread* const worker = pool.submit([] { return &ctlpool::Thread::current(); }).get();
  pool.execute([] { ctlpool::this_thread::interrupted(); });
  worker->interrupt();
}

CASE(an_interrupt_turns_close_into_a_stop) { // verified --time-outs never
  ThreadPoolExecutor pool({.uncaught_exception_handler = ignore});
  pool.execute([] { ctlpool::this_thread::sleep_for(1h); });
  ctlpool::this_thread::interrupt();
  pool.close();
  assert(ctlpool::this_thread::interrupted());
}

CASE(a_timed_get_may_time_out) { // no-uncaught-exception
  ctlpool::single_thread_executor().submit(nothing).get(1h);
}

// ---- Factories, hooks and policies

CASE(hooks_throw) { // verified
  std::atomic<int> calls = 0;
  std::atomic<int> reported = 0;
  ThreadPoolExecutor pool({
      .before_execute = [&](auto&, auto&) { calls++ == 0 ? throw 1 : void(); },
      .after_execute = [](auto&, auto&) { throw 2; },
      .uncaught_exception_handler = [&](auto&) { ++reported; },
  });
  pool.execute(nothing);
  pool.execute(nothing);
  pool.close();
  assert(reported == 2);
}

CASE(a_hook_uses_its_pool) { // verified
  ThreadPoolExecutor* self = nullptr;
  ThreadPoolExecutor pool({.after_execute = [&](auto&, auto&) {
    if (Task next = self->queue().take(0s).task) next();
    self->resize(1, 2);
  }});
  self = &pool;
  pool.execute(nothing);
  pool.execute(nothing);
  pool.close();
}

CASE(the_caller_stands_in_for_a_worker) { // verified
  std::atomic<bool> has_made_one = false;
  bool ran = false;
  ThreadPoolExecutor pool({
      .thread_factory =
          [&](Task body) {
            return has_made_one.exchange(true) ? nullptr
                                               : std::make_unique<ctlpool::Thread>(std::move(body));
          },
      .uncaught_exception_handler = ignore,
  });
  pool.execute([] { throw 1; });
  const bool is_accepted = accepts(pool, [&] { ran = true; });
  pool.close();
  assert(ran == is_accepted);
}

CASE(a_factory_is_replaced_by_one_that_wraps) { // verified
  static thread_local int connection = 0;
  auto pool = ctlpool::single_thread_executor();
  pool.set_thread_factory([inner = pool.thread_factory()](Task body) {
    return inner([body = std::move(body)]() mutable {
      connection = 7;
      body();
    });
  });
  assert(pool.submit([] { return connection; }).get() == 7);
}

CASE(a_producer_blocks_or_is_rejected) { // verified
  std::atomic<int> ran = 0;
  int accepted = 0;
  ThreadPoolExecutor pool(
      {.work_queue = ctlpool::synchronous_queue(), .rejection_handler = ctlpool::BlockPolicy()});
  together([&] { pool.shutdown(); },
           [&] {
             for (int task = 0; task < 2; ++task) accepted += accepts(pool, [&] { ++ran; });
           });
  pool.close();
  assert(ran == accepted);
}

CASE(a_handler_queues_after_the_end) { // no-stranded-task
  // says: task-1 was accepted and is still queued
  ThreadPoolExecutor pool(
      {.rejection_handler = [](Task& task, ctlpool::Pool& owner) { owner.queue().offer(task); }});
  pool.shutdown();
  pool.execute(nothing);
}

CASE(settings_change_under_a_worker) { // verified
  ThreadPoolExecutor pool({.core_pool_size = 1, .maximum_pool_size = 2});
  pool.execute(nothing);
  together([&] { pool.allow_core_thread_time_out(true); }, [&] { pool.resize(0, 1); });
  pool.set_keep_alive_time(1s);
}

// ---- Queues

CASE(priorities_and_completions) { // verified
  ThreadPoolExecutor pool({.work_queue = ctlpool::priority_queue()});
  ctlpool::CompletionService<int> service(pool);
  service.submit([] { return 1; });
  service.submit([] { return 2; });
  const int first = service.take().get();
  assert(first == 1 && service.take().get() == 2);
}

/// It keeps its workers while it likes, and looks at its pool as they decide.
struct KeepingQueue : ctlpool::FifoQueue<> {
  ctlpool::Taken take(ctlpool::Duration timeout) override {
    return FifoQueue::take(keeps && !pool->is_shutdown() ? ctlpool::forever : timeout);
  }
  std::size_t size() override { return pool->is_terminated() ? 0 : FifoQueue::size(); }

  ctlpool::Pool* pool = nullptr;
  bool keeps = false;
};

static void use_a_keeping_queue(bool keeps) {
  ThreadPoolExecutor pool(
      {.work_queue = std::make_unique<KeepingQueue>(), .allow_core_thread_time_out = true});
  auto& queue = static_cast<KeepingQueue&>(pool.queue());
  queue.pool = &pool.pool();
  queue.keeps = keeps;
  pool.execute(nothing);
  pool.allow_core_thread_time_out(false);
}

CASE(a_queue_has_its_own_idea_of_idleness) { // verified
  use_a_keeping_queue(true);
  use_a_keeping_queue(false);
}

CASE(a_queue_throws) { // verified
  struct Throwing : ctlpool::FifoQueue<> {
    ctlpool::Taken take(ctlpool::Duration timeout) override {
      if (!has_thrown.exchange(true)) throw 1;
      return FifoQueue::take(timeout);
    }
    std::atomic<bool> has_thrown = false;
  };
  ThreadPoolExecutor pool(
      {.work_queue = std::make_unique<Throwing>(), .uncaught_exception_handler = ignore});
  pool.execute(nothing);
  pool.submit(nothing).get();
}

// A trace looks into the queue after each step, also while its lock is taken.
CASE(a_queue_has_a_spin_lock) { // assertions
  struct Spinning : ctlpool::FifoQueue<> {
    std::size_t size() override {
      while (is_locked.exchange(true)) {
      }
      const std::size_t size = FifoQueue::size();
      is_locked = false;
      return size;
    }
    std::atomic<bool> is_locked = false;
  };
  ThreadPoolExecutor pool({.work_queue = std::make_unique<Spinning>()});
  assert(pool.queue().size() == 1); // here
}

CASE(ids_are_keys) { // verified
  auto pool = ctlpool::single_thread_executor();
  const ctlpool::TaskId first = pool.execute(nothing);
  const ctlpool::TaskId second = pool.execute(nothing);
  assert((std::set{first, second, first}.size() == 2));
  assert((std::unordered_set{first, second, first}.size() == 2));
}

// ---- Weak orders

static void shuts_down_and_says_so(std::memory_order sent, std::memory_order received) {
  auto pool = ctlpool::single_thread_executor();
  std::atomic<bool> is_over{false};
  together(
      [&] {
        pool.shutdown();
        is_over.store(true, sent);
      },
      [&] { assert(!is_over.load(received) || pool.is_shutdown()); });
}

CASE(a_relaxed_flag_does_not_publish_a_shutdown) { // assertions
  // says: seq_cst load of ctl sees
  shuts_down_and_says_so(std::memory_order_relaxed, std::memory_order_relaxed);
}

CASE(a_released_one_does) { // verified
  shuts_down_and_says_so(std::memory_order_release, std::memory_order_acquire);
}

CASE(a_stale_setting_breaks_no_property_of_the_pool) { // verified
  auto pool = ctlpool::fixed_thread_pool(2);
  std::atomic<int> calls{0};
  together(
      [&] {
        pool.set_core_pool_size(1);
        calls.store(1, std::memory_order_relaxed);
      },
      [&] {
        pool.prestart_core_thread();
        if (calls.load(std::memory_order_relaxed) == 1) pool.prestart_core_thread();
      });
}

// ---- Other shims

CASE(a_shim_is_derived_from_the_librarys) { // verified
  struct Own : ctlpool::NativeShim {};
  ctlpool::BasicThreadPoolExecutor<Own> pool(ctlpool::BasicOptions<Own>{});
  pool.execute(nothing);
}

CASE(a_notification_lacks_the_mutex) { // no-data-race
  ctlpool::NativeShim::Condition changed;
  std::mutex mutex;
  together([&] { changed.notify_one(); },
           [&] {
             std::unique_lock lock(mutex);
             changed.wait(lock, ctlpool::NativeShim::deadline_after(1s));
           });
}

CASE(the_first_result_wins) { // verified
  const std::array<int (*)(), 2> tasks{[]() -> int { throw 1; }, [] { return 2; }};
  assert(ctlpool::single_thread_executor().invoke_any(tasks) == 2);
}
