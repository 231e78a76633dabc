#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "scenario/property.hpp"
#include "scenario/step.hpp"

// A scenario as plain data. The parser guarantees what the comments here promise.
namespace ctlpool::scenario {

inline constexpr std::size_t max_tasks = 32;
inline constexpr std::size_t max_clients = 16;
inline constexpr std::size_t max_gates = 32;
inline constexpr std::size_t max_steps_in_a_script = 256;
inline constexpr int max_faults = 100;

enum class QueueKind : std::uint8_t { array, linked, synchronous, priority, delay };
inline constexpr auto queue_names =
    std::to_array<std::string_view>({"array", "linked", "synchronous", "priority", "delay"});

enum class Policy : std::uint8_t { abort, caller_runs, discard, discard_oldest, block };
inline constexpr auto policy_names =
    std::to_array<std::string_view>({"abort", "caller-runs", "discard", "discard-oldest", "block"});

// Those that the JDK's ThreadPoolExecutor has too. The ports and the generators keep to them.
inline constexpr auto basic_queue_names = std::span(queue_names).first<3>();
inline constexpr auto basic_policy_names = std::span(policy_names).first<4>();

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
  std::optional<int> block_timeout{}; // in ticks
  // The scheduled executor's policies, with the delay queue.
  bool continue_periodic = false;
  bool execute_delayed = true;
  bool remove_on_cancel = false;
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
constexpr std::string_view name_of(Fate fate) {
  return fate_names.at(static_cast<std::size_t>(fate));
}

/// The first step of any script for which `matches` holds, or null.
template <class Matches> const Step* find_step(const Scenario& scenario, Matches matches) {
  for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
    for (const Script& script : *scripts) {
      const auto found = std::ranges::find_if(script.steps, matches);
      if (found != script.steps.end()) return &*found;
    }
  }
  return nullptr;
}

/// Whether it uses the scheduled executor or one of the pool's companions. Only the models of such
/// scenarios hold those, and a clock.
inline bool is_extended(const Scenario& scenario) {
  return scenario.pool.queue >= QueueKind::priority || scenario.pool.policy == Policy::block ||
         find_step(scenario, [](const Step& step) { return is_extended(step.action); }) != nullptr;
}

/// Whether it keeps to what the JDK's ThreadPoolExecutor has.
inline bool is_basic(const Scenario& scenario) {
  return !is_extended(scenario) &&
         find_step(scenario, [](const Step& step) { return !is_basic(step.action); }) == nullptr;
}

/// The step as a scenario file spells it.
inline std::string spell(const Step& step, const Scenario& scenario) {
  std::string text(name_of(step.action));
  const Syntax syntax = syntax_of(step.action);
  const auto index = static_cast<std::size_t>(step.argument);
  if (syntax.argument == Argument::task) text += " " + scenario.tasks.at(index).name;
  if (syntax.argument == Argument::gate) text += " " + scenario.gates.at(index);
  if (syntax.argument == Argument::on_or_off) text += step.argument != 0 ? " on" : " off";
  if (syntax.argument == Argument::size) text += " " + std::to_string(step.argument);
  for (std::size_t number = 0; number < syntax.numbers; ++number)
    text += " " + std::to_string(step.numbers.at(number));
  if (step.priority != 0) text += " priority " + std::to_string(step.priority);
  return text;
}

} // namespace ctlpool::scenario
