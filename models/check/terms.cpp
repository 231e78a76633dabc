#include "check/terms.hpp"

#include <algorithm>

namespace ctlpool::check {
namespace {

PolicyValues values_of(const scenario::Scenario& scenario, scenario::Action setter, bool at_first) {
  const bool changes = find_step(scenario, [&](const scenario::Step& step) {
                         return step.action == setter && (step.argument != 0) != at_first;
                       }) != nullptr;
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

void add_hand_overs(Terms& terms, const scenario::Scenario& scenario,
                    const scenario::Script& script, std::size_t position) {
  const scenario::Step& step = script.steps[position];
  for (int nth = 0; nth < tasks_handed_over_by(step); ++nth) {
    TaskTerms& task = terms.tasks.at(step.argument + nth);
    task.how = step.action;
    task.delay = schedules(step.action) ? step.numbers[0] : 0;
    task.period = step.numbers[1];
    task.last_run = last_run_of(scenario.tasks.at(step.argument + nth));
    task.priority = step.priority;
    task.is_cancellable |= invokes(step.action);
    task.script = &script;
    task.position = position;
  }
}

void add_effects(Terms& terms, const scenario::Step& step) {
  using scenario::Action;
  const Action action = step.action;
  if (action == Action::cancel || action == Action::cancel_interrupt)
    terms.tasks.at(step.argument).is_cancellable = true;
  if (action == Action::take) terms.tasks.at(step.argument).is_taken = true;
  if (action == Action::set_core || action == Action::resize)
    terms.largest_core = std::max(terms.largest_core, step.argument);
  if (action == Action::set_policy) {
    terms.policy_changes = true;
    terms.may_discard_oldest |=
        step.argument == static_cast<int>(scenario::Handler::discard_oldest);
  }
  // A cancel reaches a client that runs the task itself.
  terms.clients_may_be_interrupted |=
      action == Action::interrupt || action == Action::cancel_interrupt || invokes(action);
  if (scenario::form_of(action).answers.values() != scenario::Values::tasks) return;
  for (const scenario::Answer answer : step.stated.any_of) {
    if (answer > scenario::Answer::unstated)
      terms.tasks.at(static_cast<std::size_t>(answer)).is_expected = true;
  }
}

} // namespace

Terms::Terms(const scenario::Scenario& scenario)
    : continue_periodic(values_of(scenario, scenario::Action::continue_periodic,
                                  scenario.pool.continue_periodic)),
      execute_delayed(
          values_of(scenario, scenario::Action::execute_delayed, scenario.pool.execute_delayed)),
      remove_on_cancel(
          values_of(scenario, scenario::Action::remove_on_cancel, scenario.pool.remove_on_cancel)),
      largest_core(scenario.pool.core),
      may_discard_oldest(scenario.pool.policy == scenario::Policy::discard_oldest) {
  for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
    for (const scenario::Script& script : *scripts) {
      for (std::size_t position = 0; position < script.steps.size(); ++position) {
        add_hand_overs(*this, scenario, script, position);
        add_effects(*this, script.steps[position]);
        if (changes_a_setting(script.steps[position].action)) setters += script.is_open ? 2 : 1;
      }
    }
  }
  if (!scenario.expect) return;
  for (const scenario::Outcome& barred : scenario.expect->never) {
    for (std::size_t task = 0; task < scenario.tasks.size(); ++task)
      tasks.at(task).is_expected |= barred.contains(scenario.tasks[task].name);
  }
}

} // namespace ctlpool::check
