#include "check/terms.hpp"

#include <algorithm>

namespace ctlpool::check {
namespace {

PolicyValues values_of(const scenario::Scenario& scenario, scenario::Action setter, bool at_first) {
  const scenario::Step change{setter, at_first ? 0 : 1};
  const bool changes =
      find_step(scenario, [&](const scenario::Step& step) { return step == change; }) != nullptr;
  return {.can_be_on = at_first || changes, .can_be_off = !at_first || changes};
}

int last_run_of(const scenario::Script& task) {
  int last = scenario::max_runs;
  for (const scenario::Step& step : task.steps) {
    if (step.action == scenario::Action::raise) last = 1;
    if (step.action == scenario::Action::raise_on_run) last = std::min(last, step.numbers[0]);
  }
  return last;
}

} // namespace

Terms::Terms(const scenario::Scenario& scenario)
    : continue_periodic(values_of(scenario, scenario::Action::continue_periodic,
                                  scenario.pool.continue_periodic)),
      execute_delayed(
          values_of(scenario, scenario::Action::execute_delayed, scenario.pool.execute_delayed)),
      remove_on_cancel(
          values_of(scenario, scenario::Action::remove_on_cancel, scenario.pool.remove_on_cancel)) {
  for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
    for (const scenario::Script& script : *scripts) {
      for (std::size_t position = 0; position < script.steps.size(); ++position) {
        const scenario::Step& step = script.steps[position];
        if (!hands_over(step.action)) continue;
        tasks.at(step.argument) = {.how = step.action,
                                   .delay = step.numbers[0],
                                   .period = step.numbers[1],
                                   .last_run = last_run_of(scenario.tasks.at(step.argument)),
                                   .priority = step.priority,
                                   .script = &script,
                                   .position = position};
      }
    }
  }
}

} // namespace ctlpool::check
