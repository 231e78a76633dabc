#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "check/probes/kit.hpp"
#include "ctlpool/scheduled_executor.hpp"

namespace ctlpool::check {

/// Probes with hooks, factories and handlers that do more than a scenario's.
template <class Shim> class HookProbes {
  using Kit = ProbeKit<Shim>;
  using Beside = typename Kit::Beside;
  using Code = typename Kit::Code;
  using Executor = typename Kit::Executor;
  using Flag = typename Kit::Flag;
  using Pool = typename Kit::Pool;
  using Thread = typename Kit::Thread;
  using Scheduler = BasicScheduledThreadPoolExecutor<Shim>;
  static constexpr auto claim = Kit::claim;

public:
  static void terminated_hook() {
    Pool* pool = nullptr;
    int shutdowns = 0;
    int terminations = 0;
    const auto terminated = [&] {
      claim(++terminations == 1 && shutdowns == 1, "terminated() runs once, after on_shutdown");
      claim(pool->statistics().pool_size == 0, "terminated() sees no worker");
      claim(cannot_close(*pool), "terminated() cannot close its pool");
      pool->shutdown_now();
      throw Failure();
    };
    Executor executor(
        {.terminated = terminated,
         .uncaught_exception_handler =
             [&](const std::exception_ptr& /*error*/) { Kit::await_use_by_another_thread(*pool); },
         .on_shutdown = [&] { ++shutdowns; }});
    pool = &executor.pool();
    executor.prestart_core_thread();
    executor.close();
    executor.close();
    claim(shutdowns == 1, "to close a pool that has terminated does nothing");
  }

  static void uncaught_handler() {
    Pool* pool = nullptr;
    Flag is_reported{false};
    Executor executor({.uncaught_exception_handler = [&](const std::exception_ptr& /*error*/) {
      claim(cannot_close(*pool), "the handler cannot close the pool from a worker's thread");
      Flag has_run{false};
      pool->execute(Kit::task_with_id([&] { has_run.store(true); }));
      has_run.await(true); // by the replacement, which must not wait for us
      is_reported.store(true);
    }});
    pool = &executor.pool();
    executor.execute(Code([] { throw Failure(); }));
    is_reported.await(true);
  }

  static void thread_factory() {
    for (const bool resizes : {false, true}) {
      Executor executor({.core_pool_size = 0});
      executor.set_thread_factory([&](Task body) {
        Kit::await_use_by_another_thread(executor.pool());
        return std::make_unique<Thread>([body = std::move(body)]() mutable {
          claim(!Thread::current().is_interrupted(), "no interrupt comes before a worker's loop");
          body();
        });
      });
      Kit::put(executor.queue());
      if (resizes) executor.resize(1, 1);
      else executor.set_core_pool_size(1);
      executor.shutdown_now();
    }
  }

  static void failing_factory() {
    Scheduler scheduler({.rejection_handler = DiscardPolicy()});
    bool has_run = false;
    bool has_failed = false;
    scheduler.set_thread_factory([&](Task body) {
      if (!std::exchange(has_failed, true)) scheduler.execute(Code([&] { has_run = true; }));
      return Kit::no_thread(std::move(body));
    });
    scheduler.schedule(Code([] {}), Kit::no_time);
    claim(has_run, "a task that counted on the worker of a timer runs though that fails to start");
  }

  static void keeping_handler() {
    std::vector<Task> kept;
    const auto keep = [&](Task& task, Pool& /*pool*/) { kept.push_back(std::move(task)); };
    Scheduler scheduler({.thread_factory = Kit::no_thread, .rejection_handler = keep});
    int runs = 0;
    const Code count = [&] { claim(++runs == 1, "a rejected timer runs only if it was due"); };
    scheduler.schedule(count, Kit::no_time);
    const auto later = scheduler.schedule(count, Shim::tick);
    const auto periodic = scheduler.schedule_at_fixed_rate(count, Kit::no_time, Shim::tick);
    for (Task& task : kept) task();
    claim(runs == 1 && later.is_cancelled() && periodic.is_cancelled(),
          "to run a rejected timer completes its future");

    scheduler.set_rejection_handler([&](Task& task, Pool& pool) {
      keep(task, pool);
      throw RejectedExecution();
    });
    Task task = Kit::task_with_id();
    // NOLINTNEXTLINE(bugprone-use-after-move): it is about whether the task has been moved
    claim(Kit::template throws<RejectedExecution>([&] { scheduler.submit(std::move(task)); }) &&
              !task,
          "a task that the handler has kept does not come back to its caller");
  }

private:
  struct Failure {};

  static bool cannot_close(Pool& pool) {
    return Kit::template throws<std::logic_error>([&] { pool.close(); });
  }
};

} // namespace ctlpool::check
