#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/property.hpp"

// A scenario as plain data. The parser guarantees what the comments here promise.
namespace ctlpool::scenario {

inline constexpr std::size_t max_tasks = 32;
inline constexpr std::size_t max_clients = 16;
inline constexpr std::size_t max_gates = 32;
inline constexpr std::size_t max_steps_in_a_script = 256;
inline constexpr int max_pool_size = (1 << 29) - 1;
inline constexpr int max_faults = 100;

enum class QueueKind : std::uint8_t { array, linked, synchronous };
inline constexpr auto queue_names =
    std::to_array<std::string_view>({"array", "linked", "synchronous"});

enum class Policy : std::uint8_t { abort, caller_runs, discard, discard_oldest };
inline constexpr auto policy_names =
    std::to_array<std::string_view>({"abort", "caller-runs", "discard", "discard-oldest"});

enum class Action : std::uint8_t {
  execute,          // argument: a task; each task is executed or submitted by exactly one step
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
  raise, // ends the script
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
                                                                      "throw"});

constexpr bool hands_over(Action action) {
  return action == Action::execute || action == Action::submit;
}
constexpr bool needs_a_future(Action action) {
  return action == Action::get || action == Action::cancel || action == Action::cancel_interrupt;
}
constexpr bool names_a_task(Action action) { return action <= Action::remove; }
constexpr bool names_a_gate(Action action) {
  return action == Action::open || action == Action::wait;
}

struct Step {
  Action action{};
  int argument = 0; // tasks and gates by their index in the Scenario
  bool operator==(const Step&) const = default;
};

struct Script {
  std::string name;
  std::vector<Step> steps{};
};

/// `none` is a task that nobody handed to the pool on this schedule.
enum class Fate : std::uint8_t {
  none,
  ran,
  threw,
  caller_ran,
  rejected,
  discarded,
  returned,
  removed,
  cancelled,
};
inline constexpr auto fate_names =
    std::to_array<std::string_view>({"none", "ran", "threw", "caller-ran", "rejected", "discarded",
                                     "returned", "removed", "cancelled"});

/// One way to end: the fate of each task by name. Tasks whose fate is `none` are left out.
using Outcome = std::map<std::string, Fate>;

struct PoolSettings {
  int core = 1;
  int max = 1;
  QueueKind queue = QueueKind::linked;
  std::optional<int> capacity{};
  Policy policy = Policy::abort;
  bool keep_alive = true;
  bool core_timeout = false;
};

struct Faults {
  int thread_start = 0;
  int spurious_wakeup = 0;
};

struct Expectation {
  std::optional<Property> violated{}; // without it, the verdict must be a pass
  std::vector<Outcome> reaches{};     // each may name only some of the tasks
};

struct Scenario {
  std::string name;
  PoolSettings pool{};
  std::vector<Script> clients{};
  std::vector<Script> tasks{};
  std::vector<std::string> gates{};
  Faults faults{};
  std::optional<Expectation> expect{};
};

constexpr std::string_view name_of(QueueKind queue) {
  return queue_names.at(static_cast<std::size_t>(queue));
}
constexpr std::string_view name_of(Policy policy) {
  return policy_names.at(static_cast<std::size_t>(policy));
}
constexpr std::string_view name_of(Action action) {
  return action_names.at(static_cast<std::size_t>(action));
}
constexpr std::string_view name_of(Fate fate) {
  return fate_names.at(static_cast<std::size_t>(fate));
}

/// The step as a scenario file spells it.
inline std::string spell(const Step& step, const Scenario& scenario) {
  std::string text(name_of(step.action));
  const auto index = static_cast<std::size_t>(step.argument);
  if (names_a_task(step.action)) return text + " " + scenario.tasks.at(index).name;
  if (names_a_gate(step.action)) return text + " " + scenario.gates.at(index);
  if (step.action == Action::core_timeout) return text + (step.argument != 0 ? " on" : " off");
  if (step.action == Action::set_core || step.action == Action::set_max)
    return text + " " + std::to_string(step.argument);
  return text;
}

} // namespace ctlpool::scenario
