#include "properties/sweep/ending.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "properties/sweep/edits.hpp"

namespace ctlpool::sweep {
namespace {

bool may_wait(Step step) {
  return needs_a_future(step.action) || step.action == Action::await ||
         step.action == Action::wait || step.action == Action::wait_interrupt;
}

bool may_start_a_thread(Action action) {
  return hands_over(action) || action == Action::set_core || action == Action::prestart ||
         action == Action::prestart_all;
}

/// Moves each script past the steps that are sure to return, until none moves. A pool may drop any
/// task and may have one worker only, so a script can count on the clients and on itself, and on
/// no other task.
class Proof {
public:
  explicit Proof(const Scenario& scenario) : scenario_(scenario), passed_(script_count(scenario)) {
    for (bool moved = true; std::exchange(moved, false);) {
      for (std::size_t script = 0; script < passed_.size(); ++script) {
        for (; !ends(script) && returns(script); moved = true) ++passed_[script];
      }
    }
  }

  [[nodiscard]] bool all_end_from(std::size_t script) const {
    while (script < passed_.size() && ends(script)) ++script;
    return script == passed_.size();
  }

private:
  const Scenario& scenario_;
  std::vector<std::size_t> passed_; // by script

  [[nodiscard]] std::size_t first_task() const { return scenario_.clients.size(); }
  [[nodiscard]] bool all_tasks_end() const { return all_end_from(first_task()); }
  [[nodiscard]] bool callers_run() const {
    return scenario_.pool.policy == scenario::Policy::caller_runs;
  }
  [[nodiscard]] bool ends(std::size_t script) const {
    return passed_[script] == script_at(scenario_, script).steps.size();
  }
  [[nodiscard]] std::span<const Step> steps_passed(std::size_t script) const {
    return std::span(script_at(scenario_, script).steps).first(passed_[script]);
  }

  [[nodiscard]] bool can_count_on(std::size_t script, Step step) const {
    bool found = std::ranges::count(steps_passed(script), step) > 0;
    for (std::size_t client = 0; client < first_task(); ++client)
      found |= std::ranges::count(steps_passed(client), step) > 0;
    return found;
  }

  [[nodiscard]] bool will_be_interrupted(std::size_t script) const {
    // An earlier wait may use the interrupt up, and no pool interrupts a caller.
    if (script < first_task() || callers_run() ||
        std::ranges::any_of(steps_passed(script), may_wait))
      return false;
    const auto task = static_cast<int>(script - first_task());
    return can_count_on(script, {Action::shutdown_now}) ||
           (can_count_on(script, {Action::cancel_interrupt, task}) &&
            count_of(scenario_, Action::cancel) == 0);
  }

  [[nodiscard]] bool returns(std::size_t script) const {
    const Step step = step_at(scenario_, {script, passed_[script]});
    // A thread that fails to start a worker may have to run any queued task itself.
    if (scenario_.faults.thread_start > 0 && may_start_a_thread(step.action) &&
        !tasks_never_wait() && !all_tasks_end())
      return false;
    if (hands_over(step.action)) return !callers_run() || ends(first_task() + step.argument);
    const bool is_submitted = can_count_on(script, {Action::submit, step.argument});
    switch (step.action) {
    case Action::get: return is_submitted && all_tasks_end();
    case Action::cancel:
    case Action::cancel_interrupt: return is_submitted;
    case Action::await:
      return all_tasks_end() && (can_count_on(script, {Action::shutdown}) ||
                                 can_count_on(script, {Action::shutdown_now}));
    case Action::wait: return can_count_on(script, {Action::open, step.argument});
    case Action::wait_interrupt: return will_be_interrupted(script);
    default: return true;
    }
  }

  [[nodiscard]] bool tasks_never_wait() const {
    return std::ranges::none_of(scenario_.tasks, [](const Script& task) {
      return std::ranges::any_of(task.steps, may_wait);
    });
  }
};

} // namespace

bool must_end(const Scenario& scenario) { return Proof(scenario).all_end_from(0); }

} // namespace ctlpool::sweep
