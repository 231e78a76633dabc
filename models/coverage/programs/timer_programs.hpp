#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <stop_token>

#include "coverage/programs/support.hpp"
#include "ctlpool/scheduled_executor.hpp"

namespace ctlpool::coverage {

/// A clock that stands still, so each task is due at once or never.
struct StillShim : Shim {
  struct Clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<Clock>;
    static time_point now() { return {}; }
  };
  using Deadline = Clock::time_point;

  static Deadline deadline_after(Duration time) { return detail::time_after(Deadline(), time); }
  static bool has_passed(Deadline deadline) { return deadline <= Deadline(); }

  struct Condition : Shim::Condition {
    template <class Lock> Wake wait(Lock& lock, Deadline deadline) {
      return Shim::Condition::wait(lock,
                                   Shim::deadline_after(has_passed(deadline) ? no_time : forever));
    }
  };
};

using Scheduler = BasicScheduledThreadPoolExecutor<StillShim>;

inline void do_nothing() {}

inline void describes_its_timers() {
  expect(throws<std::logic_error>(
      [] { static_cast<void>(Scheduler::ScheduledFuture<void>().get_delay()); }));
  Scheduler pool(0);
  expect(throws<std::invalid_argument>(
      [&] { pool.schedule_at_fixed_rate(do_nothing, no_time, no_time); }));
  expect(!pool.continue_existing_periodic_tasks_after_shutdown_policy() &&
         pool.execute_existing_delayed_tasks_after_shutdown_policy() &&
         !pool.remove_on_cancel_policy());
  pool.set_execute_existing_delayed_tasks_after_shutdown_policy(true);
  const auto soon = pool.schedule(do_nothing, some_time);
  const auto never = pool.schedule(do_nothing, forever);
  expect(soon.get_delay() == some_time && never.get_delay() == forever && !soon.is_periodic());
  expect(!Scheduler(0).remove(soon) && pool.queue().remaining_capacity() == unbounded);
  expect(pool.remove(never) && soon.cancel());
}

inline void keeps_timers_from_a_handler() {
  Scheduler pool({.thread_factory = no_thread, .rejection_handler = CallerRunsPolicy()});
  expect(pool.schedule(do_nothing, some_time).is_cancelled());
  expect(pool.schedule_with_fixed_delay(do_nothing, no_time, some_time).is_cancelled());
  expect(!pool.submit(Task(do_nothing)).is_cancelled());
}

inline void outlives_its_scheduler() {
  Scheduler pool(1);
  const auto periodic = pool.schedule_with_fixed_delay(do_nothing, some_time, some_time);
  std::vector<Task> returned = pool.shutdown_now();
  pool = Scheduler(1);
  returned.at(0)();
  expect(periodic.is_cancelled());
}

inline void stops_a_timers_token() {
  Counter stopped(0);
  const auto look = [&](const std::stop_token& token) {
    stopped.add(token.stop_requested() ? 1 : 0);
  };
  Scheduler pool({.thread_factory = no_thread,
                  .rejection_handler = [](Task& task, BasicPool<StillShim>&) { task(); }});
  pool.shutdown_now();
  pool.schedule(look, no_time);
  pool.schedule(detail::make_task(look), no_time);
  expect(stopped.load() == 2);
}

inline void spends_a_periodic_task() {
  Counter runs(0);
  Scheduler pool(1);
  const auto count = [&](const std::stop_token& /*token*/) { runs.add(1); };
  Task task = pool.queue().remove(pool.schedule_at_fixed_rate(count, forever, some_time).task_id());
  task(); // which queues the next run as a task of its own
  task.set_pool_token({});
  task();
  expect(runs.load() == 1 && pool.queue().size() == 1);
}

inline void holds_tasks_back() {
  Counter spent(0);
  Scheduler pool({.after_execute = [&](const Task& task, const std::exception_ptr&) {
    spent.add(task.is_cancelled() ? 0 : 1);
  }});
  pool.schedule_with_fixed_delay(do_nothing, no_time, some_time);
  pool.submit(do_nothing).get();
  expect(!pool.queue().poll() && pool.queue().size() == 1 && spent.load() >= 1);
}

} // namespace ctlpool::coverage
