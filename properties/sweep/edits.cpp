#include "properties/sweep/edits.hpp"

#include <algorithm>
#include <utility>

namespace ctlpool::sweep {
namespace {

// A shape is the number of clients, then each script: its length, and two bytes a step.
std::string encode(const Scenario& scenario) {
  std::string text(1, static_cast<char>(scenario.clients.size()));
  for (std::size_t script = 0; script < script_count(scenario); ++script) {
    const std::vector<Step>& steps = script_at(scenario, script).steps;
    text += static_cast<char>(steps.size());
    for (const Step& step : steps)
      text += {static_cast<char>(step.action), static_cast<char>(step.argument)};
  }
  return text;
}

std::string letter(char first, std::size_t index) {
  return {static_cast<char>(first + static_cast<char>(index))};
}

/// Whether a step with this action can name the task.
bool can_name(const Scenario& scenario, Action action, int task) {
  return find_step(scenario, [&](const Step& step) {
           return step.argument == task && (needs_a_future(action) ? step.action == Action::submit
                                                                   : hands_over(step.action));
         }) != nullptr;
}

std::vector<Step> resizes_up_to(int largest_size) {
  std::vector<Step> steps;
  for (int core = 0; core <= largest_size; ++core) {
    for (int max = 1; max <= largest_size; ++max) steps.push_back({Action::resize, core, {max}});
  }
  return steps;
}

} // namespace

std::size_t script_count(const Scenario& scenario) {
  return scenario.clients.size() + scenario.tasks.size();
}

const Script& script_at(const Scenario& scenario, std::size_t script) {
  const std::size_t clients = scenario.clients.size();
  return script < clients ? scenario.clients[script] : scenario.tasks.at(script - clients);
}

Script& script_at(Scenario& scenario, std::size_t script) {
  return const_cast<Script&>(script_at(std::as_const(scenario), script));
}

std::vector<Position> positions_in(const Scenario& scenario) {
  std::vector<Position> positions;
  for (std::size_t script = 0; script < script_count(scenario); ++script) {
    for (std::size_t index = 0; index < script_at(scenario, script).steps.size(); ++index)
      positions.push_back({script, index});
  }
  return positions;
}

Step step_at(const Scenario& scenario, Position position) {
  return script_at(scenario, position.script).steps.at(position.index);
}

int count_of(const Scenario& scenario, Action action) {
  std::ptrdiff_t count = 0;
  for (std::size_t script = 0; script < script_count(scenario); ++script)
    count += std::ranges::count(script_at(scenario, script).steps, action, &Step::action);
  return static_cast<int>(count);
}

std::vector<Step> steps_that_fit(const Scenario& scenario, Position position, Action action,
                                 int largest_size) {
  const std::vector<Step>& script = script_at(scenario, position.script).steps;
  const bool in_a_task = position.script >= scenario.clients.size();
  if (position.index > 0 && script[position.index - 1].action == Action::raise) return {};
  if (action == Action::raise && (!in_a_task || position.index < script.size())) return {};

  const auto tasks = static_cast<int>(scenario.tasks.size());
  if (hands_over(action)) return {{action, tasks}};
  if (invokes(action)) return {{action, tasks, {1}}, {action, tasks, {2}}};
  if (action == Action::resize) return resizes_up_to(largest_size);
  if (action == Action::sleep) return {{action, 0, {1}}};
  int last = 0;
  if (names_a_task(action)) last = tasks - 1;
  else if (action == Action::set_core || action == Action::set_max) last = largest_size;
  else if (const auto keywords = form_of(action).syntax.keywords; !keywords.empty())
    last = static_cast<int>(keywords.size()) - 1;
  std::vector<Step> steps;
  for (int argument = action == Action::set_max ? 1 : 0; argument <= last; ++argument) {
    if (!names_a_task(action) || can_name(scenario, action, argument))
      steps.push_back({action, argument});
  }
  return steps;
}

Scenario with_step(Scenario scenario, Position position, Step step) {
  std::vector<Step>& steps = script_at(scenario, position.script).steps;
  steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(position.index), step);
  scenario.tasks.resize(scenario.tasks.size() + tasks_handed_over_by(step));
  return scenario;
}

Scenario without_step(Scenario scenario, Position position) {
  std::vector<Step>& steps = script_at(scenario, position.script).steps;
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(position.index));
  return tidied(scenario);
}

Scenario tidied(const Scenario& scenario) {
  Scenario tidy{.name = scenario.name,
                .pool = scenario.pool,
                .clients = scenario.clients,
                .faults = scenario.faults};
  constexpr int gone = -1;
  std::vector<int> number_of(scenario.tasks.size(), gone);
  tidy.tasks.reserve(scenario.tasks.size()); // the loop reads them while it adds more
  for (std::size_t script = 0; script < script_count(tidy); ++script) {
    for (const Step& step : script_at(tidy, script).steps) {
      for (int task = step.argument; task < step.argument + tasks_handed_over_by(step); ++task) {
        number_of[task] = static_cast<int>(tidy.tasks.size());
        tidy.tasks.push_back({letter('a', tidy.tasks.size()), scenario.tasks[task].steps});
      }
    }
  }
  for (std::size_t script = 0; script < script_count(tidy); ++script) {
    std::vector<Step>& steps = script_at(tidy, script).steps;
    for (Step& step : steps) {
      if (names_a_task(step.action) || invokes(step.action))
        step.argument = number_of[step.argument];
      if (names_a_gate(step.action)) tidy.gates = {"gate"};
    }
    std::erase_if(steps, [](Step step) { return step.argument == gone; });
  }
  std::erase_if(tidy.clients, [](const Script& client) { return client.steps.empty(); });
  for (std::size_t client = 0; client < tidy.clients.size(); ++client)
    tidy.clients[client].name = letter('A', client);
  return tidy;
}

std::string shape_of(const Scenario& scenario) {
  // The order of the clients decides the numbers of the tasks, so it is the only freedom.
  Scenario permuted = tidied(scenario);
  std::string least = encode(permuted);
  while (std::ranges::next_permutation(permuted.clients, {}, &Script::name).found)
    least = std::min(least, encode(tidied(permuted)));
  return least;
}

Scenario scenario_of(const std::string& shape) {
  Scenario scenario;
  for (std::size_t at = 1; at < shape.size();) {
    const bool is_client = std::ssize(scenario.clients) < shape[0];
    Script& script = (is_client ? scenario.clients : scenario.tasks).emplace_back();
    for (char steps = shape[at++]; steps > 0; --steps, at += 2)
      script.steps.push_back({static_cast<Action>(shape[at]), shape[at + 1]});
  }
  return tidied(scenario);
}

} // namespace ctlpool::sweep
