#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "scenario/step.hpp"

// How each step is written: its name, what follows that, and what it can give.
namespace ctlpool::scenario {

enum class Argument : std::uint8_t { none, task, tasks, gate, client, keyword, size };

/// What follows a step's name: its argument, and then some numbers.
struct Syntax {
  Argument argument = Argument::none;
  std::string_view in_words = "no argument";
  std::size_t numbers = 0;
  std::array<int, 2> least{};
  int most = 0;
  std::span<const std::string_view> keywords{};
};

struct StepForm {
  std::string_view name;
  Syntax syntax{};
  Answers answers{Answer::ok};
  bool may_be_timed = false;
};

inline constexpr auto keep_alive_names =
    std::to_array<std::string_view>({"negative", "zero", "short", "forever"});

namespace forms {

using enum Answer;

inline constexpr auto switch_names = std::to_array<std::string_view>({"off", "on"});
inline constexpr auto handler_names = std::to_array<std::string_view>(
    {"abort", "caller-runs", "discard", "discard-oldest", "same", "empty"});
inline constexpr auto factory_names =
    std::to_array<std::string_view>({"working", "null", "throwing", "same", "empty"});
inline constexpr auto misuse_names = std::to_array<std::string_view>(
    {"negative-core", "zero-max", "core-above-max", "negative-keep-alive", "zero-keep-alive",
     "no-queue", "no-factory", "no-policy", "no-uncaught-handler", "zero-capacity",
     "negative-capacity", "unbounded-array", "empty-task", "empty-future", "moved-from",
     "zero-period"});
inline constexpr auto probe_names = std::to_array<std::string_view>(
    {"defaults",        "extreme-values",   "empty-tasks",         "takes",
     "delays",          "cancelled-taker",  "long-queues",         "idle-worker",
     "last-worker",     "failing-drain",    "failing-take",        "stand-in",
     "terminated-hook", "uncaught-handler", "thread-factory",      "failing-factory",
     "keeping-handler", "racing-setters",   "racing-prestarts",    "late-worker",
     "late-room",       "late-token",       "timer-outlives-pool", "futures"});

constexpr Syntax one_of(std::span<const std::string_view> keywords, std::string_view in_words) {
  return {.argument = Argument::keyword, .in_words = in_words, .keywords = keywords};
}

inline constexpr Syntax task{Argument::task, "one task name"};
inline constexpr Syntax tasks{Argument::tasks, "task names"};
inline constexpr Syntax gate{Argument::gate, "one gate name"};
inline constexpr Syntax size{Argument::size, "one number"};
inline constexpr Syntax on_or_off = one_of(switch_names, "on or off");
inline constexpr Syntax periodic{
    Argument::task, "a task name, a first delay and a period", 2, {0, 1}, max_ticks};

inline constexpr Answers truth{no, yes};
inline constexpr Answers truth_of_a_future{no, yes, rejected, interrupted};
inline constexpr Answers count({}, Values::numbers);
inline constexpr Answers taken{ok, rejected};
inline constexpr Answers set{ok, refused};
inline constexpr Answers waited{ok, interrupted};
inline constexpr Answers result{ran,         threw,    cancelled, abandoned,
                                interrupted, rejected, timed_out, empty};
inline constexpr bool timed = true;

/// In the order of Action.
inline constexpr auto all = std::to_array<StepForm>({
    {"execute", task, {ok, rejected, threw}},
    {"submit", task, taken},
    {"get", task, result, timed},
    {"cancel", task, truth_of_a_future},
    {"cancel_interrupt", task, truth_of_a_future},
    {"remove", task, truth},
    {"purge"},
    {"shutdown"},
    {"shutdown_now", {}, count},
    {"await", {}, {no, yes, interrupted}, timed},
    {"set_core", size, set},
    {"set_max", size, set},
    {"core_timeout", on_or_off, set},
    {"prestart", {}, truth},
    {"prestart_all", {}, count},
    {"open", gate},
    {"wait", gate, waited},
    {"wait_interrupt", {}, {interrupted}},
    {"interrupt_self"},
    {"throw", {}, Answers({}, Values::none)},
    {"resize", {Argument::size, "a core size and a maximum", 1, {0}, max_pool_size}, set},
    {"rest"},
    {"schedule", {Argument::task, "a task name and a delay", 1, {0}, max_ticks}, taken},
    {"schedule_at_fixed_rate", periodic, taken},
    {"schedule_with_fixed_delay", periodic, taken},
    {"throw_on_run", {Argument::none, "one number", 1, {1}, max_runs}, Answers({}, Values::none)},
    {"continue_periodic", on_or_off},
    {"execute_delayed", on_or_off},
    {"remove_on_cancel", on_or_off},
    {"submit_to_service", task, taken},
    {"take_completed", {}, Answers({interrupted, timed_out}, Values::tasks), timed},
    {"try_execute", task, truth},
    {"submit_task", task, taken},
    {"invoke_all", tasks, {ok, timed_out, rejected, interrupted}, timed},
    {"invoke_any", tasks,
     Answers({threw, abandoned, interrupted, rejected, timed_out, refused}, Values::tasks), timed},
    {"take", task, result, timed},
    {"is_done", task, truth_of_a_future},
    {"is_cancelled", task, truth_of_a_future},
    {"get_delay", task, Answers({rejected, interrupted}, Values::numbers)},
    {"is_periodic", task, truth_of_a_future},
    {"remove_timer", task, truth_of_a_future},
    {"shutdown_now_and_run", {}, count},
    {"close", {}, set},
    {"destroy"},
    {"set_keep_alive", one_of(keep_alive_names, "forever, short, zero or negative"), set},
    {"set_policy", one_of(handler_names, "the name of a policy, same or empty"), set},
    {"set_factory", one_of(factory_names, "working, null, throwing, same or empty"), set},
    {"misuse", one_of(misuse_names, "one kind of misuse, such as zero-max"), {refused}},
    {"probe", one_of(probe_names, "the name of a probe, such as defaults")},
    {"interrupt", {Argument::client, "one client name"}},
    {"is_interrupted", {}, truth},
    {"interrupted", {}, truth},
    {"sleep", {Argument::none, "one number", 1, {0}, max_ticks}, waited},
    {"wait_stop"},
    {"stop_requested", {}, truth},
    {"is_shutdown", {}, truth},
    {"is_stopped", {}, truth},
    {"is_terminating", {}, truth},
    {"is_terminated", {}, truth},
    {"core_pool_size", {}, count},
    {"maximum_pool_size", {}, count},
    {"allows_core_thread_time_out", {}, truth},
    {"keep_alive_time", {}, Answers({}, Values::keep_alive_times)},
    {"continues_periodic", {}, truth},
    {"executes_delayed", {}, truth},
    {"removes_on_cancel", {}, truth},
    {"pool_size", {}, count},
    {"active_count", {}, count},
    {"largest_pool_size", {}, count},
    {"task_count", {}, count},
    {"completed_task_count", {}, count},
    {"queue_size", {}, count},
    {"remaining_capacity", {}, Answers({unbounded}, Values::numbers)},
});
static_assert(all.size() == static_cast<std::size_t>(Action::remaining_capacity) + 1);

} // namespace forms

constexpr const StepForm& form_of(Action action) {
  return forms::all.at(static_cast<std::size_t>(action));
}
constexpr std::string_view name_of(Action action) { return form_of(action).name; }

inline constexpr auto action_names = [] {
  std::array<std::string_view, forms::all.size()> names{};
  std::ranges::transform(forms::all, names.begin(), &StepForm::name);
  return names;
}();

/// Those that the JDK's ThreadPoolExecutor has too. The ports and the sweep keep to them.
inline constexpr auto basic_action_names =
    std::span(action_names).first<static_cast<std::size_t>(Action::resize)>();

} // namespace ctlpool::scenario
