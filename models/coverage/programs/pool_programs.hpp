#pragma once

#include <functional>
#include <new>
#include <stdexcept>
#include <string>

#include "coverage/programs/support.hpp"

// The parts of the pool that no step of a scenario reaches.
namespace ctlpool::coverage {

inline void refuses_bad_settings() {
  const auto is_refused = [](Options options) {
    return throws<std::invalid_argument>([&] { const Executor pool(std::move(options)); });
  };
  expect(is_refused({.core_pool_size = -1}));
  expect(is_refused({.keep_alive_time = no_time, .allow_core_thread_time_out = true}));
  expect(!is_refused({.keep_alive_time = no_time}));
  expect(!is_refused({.core_pool_size = 0}));
  expect(throws<std::invalid_argument>([] { linked_queue<Shim>(0); }));
  expect(throws<std::invalid_argument>([] { linked_queue<Shim>(unbounded - 1); }));
  expect(throws<std::invalid_argument>([] { array_queue<Shim>(unbounded); }));
  Executor pool({});
  expect(throws<std::invalid_argument>([&] { pool.execute(std::function<void()>()); }));
}

inline void changes_settings() {
  Executor pool({});
  expect(pool.prestart_core_thread() && pool.prestart_all_core_threads() == 0);
  expect(!pool.prestart_core_thread());
  pool.set_maximum_pool_size(3);
  pool.set_core_pool_size(2);
  pool.allow_core_thread_time_out(false);
  pool.set_keep_alive_time(forever);
  pool.set_keep_alive_time(some_time);
  expect(pool.core_pool_size() == 2 && pool.maximum_pool_size() == 3);
  expect(pool.keep_alive_time() == some_time && !pool.allows_core_thread_time_out());
}

/// A task replaces the factory and the handler while its caller uses them.
inline void replaces_factory_and_handler() {
  Counter refused(0);
  Executor pool({.work_queue = synchronous_queue<Shim>(), .rejection_handler = DiscardPolicy()});
  expect(pool.thread_factory() != nullptr && pool.rejection_handler() != nullptr);
  pool.set_thread_factory(pool.thread_factory());
  const auto count = [&](Task& /*task*/, Executor::Pool& /*pool*/) { refused.add(1); };
  pool.set_rejection_handler(DiscardPolicy());
  pool.execute([&] { pool.set_rejection_handler(count); });
  pool.execute([] {});
  pool.close();
  const int before = refused.load();
  pool.execute([] {});
  expect(refused.load() == before + 1);
  expect(pool.thread_factory() != nullptr && pool.rejection_handler() != nullptr);
}

inline void counts_while_workers_run() {
  Executor pool({});
  pool.execute([] {});
  expect(pool.task_count() <= 2 && pool.statistics().pool_size == 1);
  expect(!pool.is_shutdown() && !pool.is_terminating());
  pool.shutdown();
  expect(pool.is_terminating() || pool.is_terminated());
  expect(pool.await_termination(some_time) ? pool.is_terminated() : pool.is_shutdown());
  pool.close();
  expect(pool.pool_size() == 0 && pool.active_count() == 0 && pool.largest_pool_size() == 1);
  expect(pool.completed_task_count() == 1);
}

inline void describes_itself() {
  Executor pool({});
  expect(pool.to_string() == "RUNNING, 0 threads, 0 active, 0 queued, 0 completed");
  pool.prestart_core_thread();
  expect(pool.to_string().starts_with("RUNNING, 1 thread, "));
  std::string names;
  for (const Ctl state : {Ctl::shutdown, Ctl::stop, Ctl::tidying, Ctl::terminated, Ctl{INT32_MIN}})
    names += run_state_name(state);
  expect(names == "SHUTDOWNSTOPTIDYINGTERMINATEDINVALID");
}

inline void reports_what_hooks_and_factories_throw() {
  Counter errors(0);
  Executor pool(
      {.thread_factory = [](Task /*body*/) -> std::unique_ptr<Shim::Thread> { throw Failure(); },
       .terminated = [] { throw Failure(); },
       .uncaught_exception_handler = counting_errors(errors)});
  expect(throws<RejectedExecution>([&] { pool.execute([] {}); }) && errors.load() == 2);
  pool.close();
  expect(errors.load() == 3);
}

/// A caller that runs a task for want of a thread is a worker meanwhile, and keeps its interrupt.
inline void stands_in_while_interrupted() {
  bool ran = false;
  Executor pool({.thread_factory = no_thread});
  Task task([&] { ran = !this_thread::is_interrupted<Shim>() && pool.pool().is_own_thread(); });
  pool.queue().offer(task);
  this_thread::interrupt<Shim>();
  expect(!pool.prestart_core_thread() && ran && this_thread::interrupted<Shim>());
}

inline void refuses_to_close_from_within() {
  Counter refusals(0);
  Executor* self = nullptr;
  const auto try_to_close = [&] {
    if (throws<std::logic_error>([&] { self->close(); })) refusals.add(1);
  };
  Executor pool({.terminated = try_to_close});
  self = &pool;
  pool.execute(try_to_close);
  pool.close();
  expect(refusals.load() == 2);
}

inline void interrupted_close_stops_the_pool() {
  Shim::Thread* const closer = &Shim::Thread::current();
  Executor pool({});
  pool.execute([closer] {
    wait_for_interrupt();
    closer->interrupt();
  });
  this_thread::interrupt<Shim>();
  pool.close();
  expect(pool.is_terminated() && this_thread::interrupted<Shim>());
}

inline void moves() {
  Executor first({});
  Executor second(std::move(first));
  // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move): that is the test
  expect(throws<std::logic_error>([&] { first.shutdown(); }));
  second.shutdown();
  second = Executor({});
  expect(!second.is_shutdown());
}

/// Holds every task back from a drain, as a queue with delays does.
struct WithholdingQueue : FifoQueue<Shim> {
  std::vector<Task> remove_if(bool (* /*matches*/)(Task&)) override { return {}; }
};

inline void drains_a_queue_that_holds_back() {
  Counter runs(0);
  Executor pool({.core_pool_size = 0, .work_queue = std::make_unique<WithholdingQueue>()});
  const TaskId id = pool.execute([&] { runs.add(1); });
  pool.purge();
  const std::size_t returned = pool.shutdown_now().size();
  expect(!pool.remove(id));
  pool.close();
  expect(returned + static_cast<std::size_t>(runs.load()) == 1);
}

inline void stops_tokens() {
  Executor pool({});
  const std::stop_token early = pool.pool().stop_token();
  pool.execute([](const std::stop_token& token) { expect(token.stop_possible()); });
  pool.shutdown_now();
  expect(early.stop_requested());

  Executor stopped({});
  stopped.shutdown_now();
  expect(stopped.pool().stop_token().stop_requested());
}

inline void sleeps() {
  this_thread::sleep_for<Shim>(no_time);
  expect(Duration(std::chrono::hours::max()) == forever);
  expect(Duration(std::chrono::hours::min()) == std::chrono::nanoseconds::min());
}

inline void explains_errors() {
  const auto explains = [](const std::exception& error) { return *error.what() != '\0'; };
  expect(explains(RejectedExecution()) && explains(Interrupted()) && explains(TimedOut()));
  expect(explains(Cancelled()) && explains(Abandoned()));
  // The search has a process of its own, so this silences nothing else.
  expect(std::freopen("/dev/null", "w", stderr) != nullptr);
  print_uncaught(std::make_exception_ptr(Failure()));
  print_uncaught(std::make_exception_ptr(0));
}

inline void resizes() {
  Executor pool({});
  pool.resize(2, 3);
  pool.pool().ensure_prestart();
  pool.resize(0, 1);
  expect(pool.core_pool_size() == 0 && pool.maximum_pool_size() == 1);
  pool.pool().ensure_prestart();
  expect(pool.largest_pool_size() > 0);
}

inline void calls_on_shutdown() {
  Counter calls(0);
  Executor pool({.on_shutdown = [&] { calls.add(1); }});
  expect(!pool.await_termination(no_time));
  pool.shutdown();
  expect(calls.load() == 1 && pool.pool().is_stopped() && pool.await_termination(no_time));
}

/// Has no memory for the first `failures` lists of its tasks.
struct QueueShortOfMemory : FifoQueue<Shim> {
  explicit QueueShortOfMemory(int failures) : failures(failures) {}
  std::vector<Task> remove_if(bool (* /*matches*/)(Task&)) override {
    std::vector<Task> oldest;
    oldest.push_back(poll());
    return oldest;
  }
  std::vector<TaskId> ids() override {
    if (failures-- > 0) throw std::bad_alloc();
    return FifoQueue::ids();
  }
  int failures;
};

inline void stops_short_of_memory() {
  const auto blocked_pool = [] {
    Executor pool({.work_queue = std::make_unique<QueueShortOfMemory>(1)});
    pool.execute(wait_for_interrupt);
    pool.execute([] {});
    pool.execute([] {});
    return pool;
  };
  {
    Executor pool = blocked_pool();
    expect(throws<std::bad_alloc>([&] { pool.shutdown_now(); }) && pool.shutdown_now().size() == 2);
  }
  Executor pool = blocked_pool();
  this_thread::interrupt<Shim>();
  pool.close();
  expect(this_thread::interrupted<Shim>() && pool.queue().empty());
}

/// Its first take throws, and its poll holds every task back.
struct FaultyQueue : FifoQueue<Shim> {
  Task poll() override { return {}; }
  Taken take(Duration timeout) override {
    if (takes.add(1) == 0) throw Failure();
    return FifoQueue::take(timeout);
  }
  Counter takes{0};
};

inline void replaces_a_worker_whose_queue_throws() {
  Counter errors(0);
  Executor pool({.work_queue = std::make_unique<FaultyQueue>(),
                 .uncaught_exception_handler = counting_errors(errors)});
  pool.prestart_core_thread();
  pool.submit([] {}).get();
  pool.close();
  expect(errors.load() == 1);
}

inline void stands_in_for_a_queue_that_throws() {
  bool ran = false;
  Executor pool({.work_queue = std::make_unique<FaultyQueue>(), .thread_factory = no_thread});
  Task task([&] { ran = true; });
  pool.queue().offer(task);
  expect(throws<Failure>([&] { pool.prestart_core_thread(); }) && ran);
}

} // namespace ctlpool::coverage
