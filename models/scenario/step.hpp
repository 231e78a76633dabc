#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

// The steps of a script, and what each takes.
namespace ctlpool::scenario {

inline constexpr int max_pool_size = (1 << 29) - 1;
inline constexpr int max_ticks = 9; // in one delay, period or time-out
inline constexpr int max_runs = 7;  // of a periodic task
inline constexpr int max_priority = 99;

enum class Action : std::uint8_t {
  execute,          // argument: a task; each task is handed over by exactly one step
  submit,           // argument: a task
  get,              // argument: a submitted task; waits until its submit has returned
  cancel,           // the same
  cancel_interrupt, // the same
  remove,           // argument: a task; does nothing until its execute or submit has returned
  purge,
  shutdown,
  shutdown_now,
  await,
  set_core,     // argument: the size; a size that the pool refuses is recorded and skipped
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
};
inline constexpr auto action_names = std::to_array<std::string_view>({"execute",
                                                                      "submit",
                                                                      "get",
                                                                      "cancel",
                                                                      "cancel_interrupt",
                                                                      "remove",
                                                                      "purge",
                                                                      "shutdown",
                                                                      "shutdown_now",
                                                                      "await",
                                                                      "set_core",
                                                                      "set_max",
                                                                      "core_timeout",
                                                                      "prestart",
                                                                      "prestart_all",
                                                                      "open",
                                                                      "wait",
                                                                      "wait_interrupt",
                                                                      "interrupt_self",
                                                                      "throw",
                                                                      "resize",
                                                                      "schedule",
                                                                      "schedule_at_fixed_rate",
                                                                      "schedule_with_fixed_delay",
                                                                      "throw_on_run",
                                                                      "continue_periodic",
                                                                      "execute_delayed",
                                                                      "remove_on_cancel",
                                                                      "submit_to_service",
                                                                      "take_completed"});

/// Those that the JDK's ThreadPoolExecutor has too. The ports and the generators keep to them.
inline constexpr auto basic_action_names =
    std::span(action_names).first<static_cast<std::size_t>(Action::resize)>();

constexpr std::string_view name_of(Action action) {
  return action_names.at(static_cast<std::size_t>(action));
}

constexpr bool is_basic(Action action) { return action < Action::resize; }
constexpr bool is_extended(Action action) { return action > Action::resize; }
constexpr bool is_periodic(Action action) {
  return action == Action::schedule_at_fixed_rate || action == Action::schedule_with_fixed_delay;
}
constexpr bool sets_a_timer_policy(Action action) {
  return action >= Action::continue_periodic && action <= Action::remove_on_cancel;
}
constexpr bool hands_over(Action action) {
  return action == Action::execute || action == Action::submit || action == Action::schedule ||
         is_periodic(action) || action == Action::submit_to_service;
}
constexpr bool needs_a_future(Action action) {
  return action == Action::get || action == Action::cancel || action == Action::cancel_interrupt;
}
constexpr bool names_a_task(Action action) {
  return action <= Action::remove || hands_over(action);
}
constexpr bool names_a_gate(Action action) {
  return action == Action::open || action == Action::wait;
}

enum class Argument : std::uint8_t { none, task, gate, on_or_off, size };

/// What follows a step's name: its argument, and then some numbers.
struct Syntax {
  Argument argument = Argument::none;
  std::string_view in_words = "no argument";
  std::size_t numbers = 0;
  std::array<int, 2> least{};
  int most = 0;
};

constexpr Syntax syntax_of(Action action) {
  if (action == Action::schedule)
    return {Argument::task, "a task name and a delay", 1, {0}, max_ticks};
  if (is_periodic(action))
    return {Argument::task, "a task name, a first delay and a period", 2, {0, 1}, max_ticks};
  if (action == Action::raise_on_run) return {Argument::none, "one number", 1, {1}, max_runs};
  if (action == Action::resize)
    return {Argument::size, "a core size and a maximum", 1, {0}, max_pool_size};
  if (names_a_task(action)) return {Argument::task, "one task name"};
  if (names_a_gate(action)) return {Argument::gate, "one gate name"};
  if (action == Action::set_core || action == Action::set_max)
    return {Argument::size, "one number"};
  if (action == Action::core_timeout || sets_a_timer_policy(action))
    return {Argument::on_or_off, "on or off"};
  return {};
}

struct Step {
  Action action{};
  int argument = 0; // tasks and gates by their index in the Scenario
  std::array<int, 2> numbers{};
  int priority = 0; // of a task that is handed to a priority queue
  bool operator==(const Step&) const = default;
};

} // namespace ctlpool::scenario
