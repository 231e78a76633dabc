#include "properties/sweep/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <numeric>
#include <stdexcept>

#include "properties/sweep/ending.hpp"

namespace ctlpool::sweep {
namespace {

using scenario::Faults;
using scenario::Policy;
using scenario::PoolSettings;
using scenario::QueueKind;

constexpr int free_clients = 2;
constexpr int free_setting = 2; // the largest argument of a setter that adds nothing
constexpr std::size_t most_shapes = 2'000'000;

// ---- Size

int size_of(Step step, bool in_a_task) {
  const int nesting = in_a_task ? 1 : 0;
  switch (step.action) {
  case Action::raise:
  case Action::wait:
  case Action::wait_interrupt: return 1;
  case Action::execute:
  case Action::shutdown:
  case Action::shutdown_now:
  case Action::get:
  case Action::cancel:
  case Action::cancel_interrupt:
  case Action::open: return 1 + nesting;
  case Action::set_core:
  case Action::set_max: return 2 + nesting + std::max(0, step.argument - free_setting);
  default: return 2 + nesting;
  }
}

int size_of_scripts(const Scenario& scenario) {
  int size = std::max(0, static_cast<int>(scenario.clients.size()) - free_clients);
  for (const Position position : positions_in(scenario))
    size += size_of(step_at(scenario, position), position.script >= scenario.clients.size());
  return size;
}

int size_of(const PoolSettings& pool) {
  const int bound = pool.capacity ? *pool.capacity - (pool.queue == QueueKind::array ? 1 : 0) : 0;
  return pool.max - 1 + bound + (pool.core_timeout ? 1 : 0);
}

int size_of(Faults faults) { return faults.thread_start + 2 * faults.spurious_wakeup; }

// ---- Pools

/// A bound that the tasks cannot reach is no bound.
std::vector<PoolSettings> queues_for(int tasks) {
  std::vector<PoolSettings> queues{{.queue = QueueKind::linked}, {.queue = QueueKind::synchronous}};
  for (int capacity = 1; capacity < tasks; ++capacity) {
    queues.push_back({.queue = QueueKind::array, .capacity = capacity});
    queues.push_back({.queue = QueueKind::linked, .capacity = capacity});
  }
  return queues;
}

bool may_reject(const Scenario& scenario) {
  const bool has_room = scenario.pool.queue == QueueKind::linked && !scenario.pool.capacity;
  const int shutdowns =
      count_of(scenario, Action::shutdown) + count_of(scenario, Action::shutdown_now);
  return !scenario.tasks.empty() &&
         (!has_room || shutdowns > 0 || scenario.faults.thread_start > 0);
}

using Visit = std::function<void(const Scenario&)>;

void visit_faults_and_policies(Scenario& scenario, int size, const Visit& visit) {
  for (int wakeups = 0; 2 * wakeups <= size; ++wakeups) {
    scenario.faults = {.thread_start = size - 2 * wakeups, .spurious_wakeup = wakeups};
    const std::size_t policies = may_reject(scenario) ? scenario::basic_policy_names.size() : 1;
    for (std::size_t policy = 0; policy < policies; ++policy) {
      scenario.pool.policy = static_cast<Policy>(policy);
      visit(scenario);
    }
  }
}

/// Gives the scripts each pool and each set of faults that bring them to exactly `size`.
void visit_pools(Scenario scenario, int size, int workers, const Visit& visit) {
  const int left = size - size_of_scripts(scenario);
  for (PoolSettings pool : queues_for(static_cast<int>(scenario.tasks.size()))) {
    for (pool.max = 1; pool.max <= std::min(workers, left + 1); ++pool.max) {
      for (pool.core = 0; pool.core <= pool.max; ++pool.core) {
        for (const bool core_timeout : {false, true}) {
          pool.core_timeout = core_timeout;
          scenario.pool = pool;
          visit_faults_and_policies(scenario, left - size_of(pool), visit);
        }
      }
    }
  }
}

// ---- Scripts

/// Opening a gate that nobody waits for does nothing.
bool is_idle(const Scenario& scenario) {
  return count_of(scenario, Action::open) > 0 && count_of(scenario, Action::wait) == 0;
}

/// Adds each scenario with one step more to `shapes`, which is by size. All scripts arise in this
/// way, since one step can always go: one that names a task, or else the hand-over of an empty one.
void grow(const Scenario& smaller, const Scope& scope, std::vector<std::set<std::string>>& shapes) {
  Scenario open = smaller;
  if (std::ssize(open.clients) < scope.clients) open.clients.emplace_back();
  const int room = scope.size - size_of_scripts(smaller);
  const auto add = [&](Position position, Action action) {
    if (hands_over(action) && std::ssize(open.tasks) == scope.tasks) return;
    for (const Step step : steps_that_fit(open, position, action, scope.workers)) {
      if (size_of(step, position.script >= open.clients.size()) > room) continue;
      const Scenario larger = tidied(with_step(open, position, step));
      if (const int size = size_of_scripts(larger); size <= scope.size)
        shapes[size].insert(shape_of(larger));
    }
  };
  for (std::size_t script = 0; script < script_count(open); ++script) {
    for (std::size_t index = 0; index <= script_at(open, script).steps.size(); ++index) {
      for (std::size_t action = 0; action < scope.actions.size(); ++action) {
        if (scope.actions[action]) add({script, index}, static_cast<Action>(action));
      }
    }
  }
}

/// Multiples of it visit every number below `count`, and neighbours land far apart.
std::uint64_t stride_for(std::uint64_t count) {
  std::uint64_t stride = count * 618 / 1000;
  while (std::gcd(stride, count) != 1) ++stride;
  return stride;
}

} // namespace

int size_of(const Scenario& scenario) {
  return size_of_scripts(scenario) + size_of(scenario.pool) + size_of(scenario.faults);
}

void Level::add(const std::string& shape) {
  const Scenario scripts = scenario_of(shape);
  if (is_idle(scripts)) return;
  std::uint64_t kept = 0;
  visit_pools(scripts, size_, scope_.workers,
              [&](const Scenario& scenario) { ++(must_end(scenario) ? kept : set_aside_); });
  if (kept == 0) return;
  ends_.push_back(count() + kept);
  shapes_.push_back(shape);
}

Scenario Level::at(std::uint64_t index) const {
  const std::uint64_t place = index * stride_for(count()) % count();
  const auto end = std::ranges::upper_bound(ends_, place);
  std::uint64_t left = *end - place;
  Scenario found;
  visit_pools(scenario_of(shapes_.at(end - ends_.begin())), size_, scope_.workers,
              [&](const Scenario& scenario) {
                if (left > 0 && must_end(scenario) && --left == 0) found = scenario;
              });
  found.name = fmt::format("{}-{}", size_, index + 1);
  return found;
}

std::vector<Level> levels_of(const Scope& scope) {
  std::vector<Level> levels;
  for (int size = 1; size <= scope.size; ++size) levels.emplace_back(size, scope);
  std::vector<std::set<std::string>> shapes(scope.size + 1);
  grow({}, scope, shapes);
  for (int size = 1; size <= scope.size; ++size) {
    for (const std::string& shape : shapes[size]) {
      if (size < scope.size) grow(scenario_of(shape), scope, shapes);
      if (shapes.back().size() > most_shapes)
        throw std::runtime_error("too many scenarios to list: lower --size, or narrow the sweep");
      for (int level = size; level <= scope.size; ++level) levels[level - 1].add(shape);
    }
  }
  return levels;
}

} // namespace ctlpool::sweep
