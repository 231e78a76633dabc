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
#include "scenario/step_forms.hpp"

// A scenario as plain data. The parser guarantees what the comments here promise.
namespace ctlpool::scenario {

inline constexpr std::size_t max_tasks = 32;
inline constexpr std::size_t max_clients = 16;
inline constexpr std::size_t max_gates = 32;
inline constexpr std::size_t max_steps_in_a_script = 256;
inline constexpr int max_faults = 100;
inline constexpr std::size_t max_calls_in_a_menu = 64;
inline constexpr std::size_t max_kinds_kept = 4; // whose futures or ids one open client uses
inline constexpr int max_bound = 30;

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
  /// An open client takes any of its steps, any number of times. An open task is a kind, of which
  /// each step that hands it over makes a new task.
  bool is_open = false;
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

/// For an open scenario: the fates that a task, or any of a kind, can meet, in the order of Fate.
using Fates = std::map<std::string, std::vector<Fate>>;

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

/// The users' code that a pool calls, and that [faults] can make throw.
enum class Hook : std::uint8_t {
  before_execute,
  after_execute,
  terminated,
  on_shutdown,
  uncaught_exception_handler,
};
inline constexpr auto hook_names = std::to_array<std::string_view>(
    {"before_execute", "after_execute", "terminated", "on_shutdown", "uncaught_exception_handler"});

struct Faults {
  int thread_start = 0;
  int spurious_wakeup = 0;
  std::array<int, hook_names.size()> throws{}; // by Hook
};

/// Only an open scenario has any.
struct Bounds {
  std::optional<int> threads{}; // of workers, alive at once
  std::optional<int> tasks{};   // that are made of kinds, in one run
};

struct Expectation {
  std::optional<Property> violated{}; // without it, the verdict must be a pass
  std::vector<Outcome> reaches{};     // each may name only some of the tasks
  std::vector<Outcome> never{};       // the same
};

struct Scenario {
  std::string name;
  PoolSettings pool{};
  std::vector<Script> clients{};
  std::vector<Script> tasks{};
  std::vector<std::string> gates{};
  Faults faults{};
  std::optional<Expectation> expect{};
  Bounds bounds{};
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

inline bool uses(const Scenario& scenario, Action action) {
  return find_step(scenario, [&](const Step& step) { return step.action == action; }) != nullptr;
}

/// Whether it needs the larger model: for a clock, the scheduled executor, one of the pool's
/// companions, or a call that few scenarios make.
inline bool is_extended(const Scenario& scenario) {
  const auto needs_it = [](const Step& step) { return is_extended(step.action) || is_timed(step); };
  return scenario.pool.queue >= QueueKind::priority || scenario.pool.policy == Policy::block ||
         scenario.faults.throws != Faults().throws || find_step(scenario, needs_it) != nullptr;
}

inline bool is_open(const Scenario& scenario) {
  return std::ranges::any_of(scenario.clients, &Script::is_open);
}

inline bool has_a_probe(const Scenario& scenario) {
  const auto probes = [](const Step& step) { return step.action == Action::probe; };
  return find_step(scenario, probes) != nullptr;
}

// As a scenario file spells them.
std::string spell(const Step& step, const Scenario& scenario);
std::string spell(Answer answer, Action action, const Scenario& scenario);

} // namespace ctlpool::scenario
