#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "scenario/answer.hpp"

// The steps of a script. How each is written is in step_forms.hpp.
namespace ctlpool::scenario {

inline constexpr int max_pool_size = (1 << 29) - 1;
inline constexpr int max_ticks = 9; // in one delay, period or time-out
inline constexpr int max_runs = 7;  // of a periodic task
inline constexpr int max_priority = 99;

enum class Action : std::uint8_t {
  execute,          // argument: a task; one step hands it over, unless it is a kind
  submit,           // argument: a task
  get,              // argument: a submitted task; waits until its submit has returned
  cancel,           // the same
  cancel_interrupt, // the same
  remove,           // argument: a task; does nothing until its execute or submit has returned
  purge,
  shutdown,
  shutdown_now,
  await,
  set_core,     // argument: the size
  set_max,      // the same
  core_timeout, // argument: 1 for on, 0 for off
  prestart,
  prestart_all,
  open, // argument: a gate
  wait, // argument: a gate; an interrupt ends the wait and the script goes on
  wait_interrupt,
  interrupt_self,
  raise,  // ends the script
  resize, // argument: the core size; numbers: the maximum
  rest,
  // ---- Only an extended model has the rest
  schedule,               // argument: a task; numbers: the delay
  schedule_at_fixed_rate, // argument: a task; numbers: the first delay and the period
  schedule_with_fixed_delay,
  raise_on_run,      // numbers: the run of a periodic task, from 1, on which it ends the script
  continue_periodic, // argument: 1 for on, 0 for off
  execute_delayed,
  remove_on_cancel,
  submit_to_service, // argument: a task
  take_completed,
  try_execute, // argument: a task
  submit_task, // the same
  invoke_all,  // argument: the first task; numbers: how many, which have consecutive indices
  invoke_any,
  take, // argument: a submitted task, as for `get`
  is_done,
  is_cancelled,
  get_delay, // argument: a scheduled task
  is_periodic,
  remove_timer,
  shutdown_now_and_run,
  close,
  destroy,
  set_keep_alive, // argument: a KeepAlive
  set_policy,     // argument: a Handler
  set_factory,    // argument: a Factory
  misuse,         // argument: a Misuse
  probe,          // argument: an index into probe_names
  interrupt,      // argument: a client
  is_interrupted,
  interrupted,
  sleep, // numbers: the ticks
  wait_stop,
  stop_requested,
  // ---- The pool's getters
  is_shutdown,
  is_stopped,
  is_terminating,
  is_terminated,
  core_pool_size,
  maximum_pool_size,
  allows_core_thread_time_out,
  keep_alive_time,
  continues_periodic,
  executes_delayed,
  removes_on_cancel,
  pool_size,
  active_count,
  largest_pool_size,
  task_count,
  completed_task_count,
  queue_size,
  remaining_capacity,
};

enum class KeepAlive : std::uint8_t { negative, zero, short_time, forever };
/// `same` is what the pool's getter gives.
enum class Handler : std::uint8_t { abort, caller_runs, discard, discard_oldest, same, empty };
enum class Factory : std::uint8_t { working, null, throwing, same, empty };
enum class Misuse : std::uint8_t {
  negative_core,
  zero_max,
  core_above_max,
  negative_keep_alive,
  zero_keep_alive,
  no_queue,
  no_factory,
  no_policy,
  no_uncaught_handler,
  zero_capacity,
  negative_capacity,
  unbounded_array,
  empty_task,
  empty_future,
  moved_from,
  zero_period,
};

constexpr bool is_basic(Action action) { return action < Action::resize; }
constexpr bool is_extended(Action action) { return action > Action::rest; }
constexpr bool is_periodic(Action action) {
  return action == Action::schedule_at_fixed_rate || action == Action::schedule_with_fixed_delay;
}
constexpr bool sets_a_timer_policy(Action action) {
  return action >= Action::continue_periodic && action <= Action::remove_on_cancel;
}
constexpr bool invokes(Action action) {
  return action == Action::invoke_all || action == Action::invoke_any;
}
constexpr bool schedules(Action action) {
  return action == Action::schedule || is_periodic(action);
}
constexpr bool keeps_a_future(Action action) {
  return action == Action::submit || action == Action::submit_task || schedules(action) ||
         action == Action::submit_to_service;
}
constexpr bool needs_a_timer(Action action) {
  return action >= Action::get_delay && action <= Action::remove_timer;
}
constexpr bool reads_a_timer_policy(Action action) {
  return action >= Action::continues_periodic && action <= Action::removes_on_cancel;
}
constexpr bool changes_a_setting(Action action) {
  return (action >= Action::set_core && action <= Action::core_timeout) ||
         action == Action::resize || action == Action::set_keep_alive;
}
/// One task, that is.
constexpr bool hands_over(Action action) {
  return action == Action::execute || action == Action::try_execute || keeps_a_future(action);
}
constexpr bool needs_a_future(Action action) {
  return (action >= Action::get && action <= Action::cancel_interrupt) ||
         (action >= Action::take && action <= Action::remove_timer);
}
/// Whether it needs what the call that handed its task over has returned.
constexpr bool uses_a_handle(Action action) {
  return needs_a_future(action) || action == Action::remove;
}
constexpr bool names_a_task(Action action) { return hands_over(action) || uses_a_handle(action); }
constexpr bool names_a_gate(Action action) {
  return action == Action::open || action == Action::wait;
}
constexpr bool needs_a_token(Action action) {
  return action == Action::wait_stop || action == Action::stop_requested;
}
constexpr bool is_a_getter(Action action) { return action >= Action::is_shutdown; }
/// Whether an interrupt ends it, if it has to wait.
constexpr bool is_interruptible(Action action) {
  return action == Action::get || action == Action::take || action == Action::await ||
         action == Action::wait || action == Action::wait_interrupt || action == Action::sleep ||
         action == Action::take_completed;
}
/// Whether the executor must still exist for it.
constexpr bool calls_the_pool(Action action) {
  if (needs_a_future(action)) return action == Action::remove_timer;
  return !(action >= Action::open && action <= Action::raise) && action != Action::rest &&
         !(action >= Action::interrupt && action <= Action::stop_requested);
}

struct Step {
  static constexpr int no_time_out = -1;

  Action action{};
  int argument = 0; // tasks, gates and clients by their index in the Scenario
  std::array<int, 2> numbers{};
  int priority = 0;         // of a task that is handed to a priority queue
  int within = no_time_out; // in ticks
  Stated stated{};
  bool operator==(const Step&) const = default;
};

constexpr bool is_timed(const Step& step) { return step.within != Step::no_time_out; }

/// How many tasks it hands over. The first is its argument.
constexpr int tasks_handed_over_by(const Step& step) {
  if (invokes(step.action)) return step.numbers[0];
  return hands_over(step.action) ? 1 : 0;
}

} // namespace ctlpool::scenario
