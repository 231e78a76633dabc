#include "properties/sweep/ending.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "properties/sweep/edits.hpp"

namespace ctlpool::sweep {
namespace {

bool may_wait(Step step) {
  return needs_a_future(step.action) || is_interruptible(step.action) || invokes(step.action) ||
         step.action == Action::wait_stop;
}

bool may_clear_an_interrupt(Step step) {
  return may_wait(step) || step.action == Action::interrupted;
}

bool may_start_a_thread(Action action) {
  return hands_over(action) || action == Action::set_core || action == Action::resize ||
         action == Action::prestart || action == Action::prestart_all;
}

using Steps = std::span<const Step>;

bool has(Steps steps, Step step) { return std::ranges::count(steps, step) > 0; }

/// A cancel first waits for its `submit`, and a pending interrupt ends the step there.
bool cancels(Steps steps, int task) {
  const auto cancel = std::ranges::find(steps, Step{Action::cancel_interrupt, task});
  const Steps earlier(steps.begin(), cancel);
  return cancel != steps.end() &&
         (has(earlier, {Action::submit, task}) || !has(earlier, {Action::interrupt_self}));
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
    const Step setter{Action::set_policy, static_cast<int>(scenario::Handler::caller_runs)};
    return scenario_.pool.policy == scenario::Policy::caller_runs ||
           find_step(scenario_, [&](const Step& step) { return step == setter; }) != nullptr;
  }
  [[nodiscard]] bool ends(std::size_t script) const {
    return passed_[script] == script_at(scenario_, script).steps.size();
  }
  [[nodiscard]] Steps steps_passed(std::size_t script) const {
    return std::span(script_at(scenario_, script).steps).first(passed_[script]);
  }

  template <class Test>
  [[nodiscard]] bool holds_of_it_or_a_client(std::size_t script, Test test) const {
    bool found = test(steps_passed(script));
    for (std::size_t client = 0; client < first_task(); ++client)
      found |= test(steps_passed(client));
    return found;
  }

  [[nodiscard]] bool can_count_on(std::size_t script, Step step) const {
    return holds_of_it_or_a_client(script, [&](Steps passed) { return has(passed, step); });
  }

  /// Whether a task is sure to get an interrupt, and to have its token stopped.
  [[nodiscard]] bool will_be_stopped(std::size_t script) const {
    // No pool interrupts a caller.
    if (script < first_task() || callers_run() ||
        count_of(scenario_, Action::shutdown_now_and_run) > 0)
      return false;
    const auto task = static_cast<int>(script - first_task());
    return can_count_on(script, {Action::shutdown_now}) ||
           (holds_of_it_or_a_client(script, [&](Steps passed) { return cancels(passed, task); }) &&
            count_of(scenario_, Action::cancel) == 0);
  }

  [[nodiscard]] bool returns(std::size_t script) const {
    const Step step = step_at(scenario_, {script, passed_[script]});
    // A thread that fails to start a worker may have to run any queued task itself.
    const bool starts_may_fail =
        scenario_.faults.thread_start > 0 || count_of(scenario_, Action::set_factory) > 0;
    if (starts_may_fail && may_start_a_thread(step.action) && !tasks_never_wait() &&
        !all_tasks_end())
      return false;
    if (hands_over(step.action)) return !callers_run() || ends(first_task() + step.argument);
    const bool is_submitted = can_count_on(script, {Action::submit, step.argument});
    switch (step.action) {
    case Action::get:
    case Action::take: return is_submitted && (is_timed(step) || all_tasks_end());
    case Action::is_done:
    case Action::is_cancelled:
    case Action::cancel:
    case Action::cancel_interrupt: return is_submitted;
    case Action::invoke_all:
    case Action::invoke_any:
    case Action::shutdown_now_and_run: return all_tasks_end();
    case Action::close: return (script >= first_task() && !callers_run()) || all_tasks_end();
    case Action::rest: return script < first_task();
    case Action::stop_requested: return script >= first_task();
    case Action::wait_stop: return will_be_stopped(script);
    case Action::await:
      if (is_timed(step)) return true;
      return all_tasks_end() && (can_count_on(script, {Action::shutdown}) ||
                                 can_count_on(script, {Action::shutdown_now}));
    case Action::wait: return can_count_on(script, {Action::open, step.argument});
    case Action::wait_interrupt:
      return will_be_stopped(script) &&
             std::ranges::none_of(steps_passed(script), may_clear_an_interrupt);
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
