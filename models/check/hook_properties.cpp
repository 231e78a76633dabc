// hooks, as far as it concerns what users' code is given and under which lock; and stop-tokens.

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

void Monitor::worker_has_task(TaskId id, bool is_given_its_thread) {
  ++state_.tally.tasks_begun;
  ++state_.run.uncounted_tasks;
  const int task = task_with(id);
  context().offered = static_cast<std::int8_t>(task);
  require(is_given_its_thread && (task >= 0 || has_extension_), Property::hooks, [&] {
    return fmt::format("{} gives before_execute the wrong {}", own_name(),
                       is_given_its_thread ? "task" : "thread");
  });
  if (task >= 0 && is_extended_) bar_run(task);
}

void Monitor::task_is_vetoed() { self().task_is_vetoed = true; }

void Monitor::worker_had_task(TaskId id, bool with_error) {
  const bool threw = self().task_threw;
  self().task_threw = false;
  if (with_error) ++state_.run.errors_owed;
  context().after_execute_has_error = with_error;
  if (has_extension_) return;
  // A periodic task has passed itself on to its next run, but keeps its id.
  require(task_with(id) == context().offered, Property::hooks, [&] {
    return fmt::format("{} gives after_execute another task than before_execute", own_name());
  });
  require(with_error == threw, Property::hooks, [&] {
    return fmt::format("{} gives after_execute {}", own_name(),
                       threw ? "no exception, though the task threw" : "an exception of no task");
  });
}

bool Monitor::hook_fails(scenario::Hook hook) {
  using scenario::Hook;
  if (hook == Hook::on_shutdown) {
    require(!is_running(ctl()), Property::hooks,
            [] { return std::string("on_shutdown runs while the pool still takes tasks"); });
    self().ran_on_shutdown = true;
  }
  if (hook == Hook::on_shutdown || hook == Hook::terminated)
    require(context().main_lock_depth > 0, Property::hooks, [&] {
      return fmt::format("{} runs without the pool's lock",
                         scenario::hook_names.at(static_cast<std::size_t>(hook)));
    });
  std::uint8_t& left = state_.run.throws_left.at(static_cast<std::size_t>(hook));
  if (left == 0 || control_->choose(2) == 0) return false;
  --left;
  // What the handler throws is dropped, and what after_execute throws replaces the task's.
  if (hook != Hook::uncaught_exception_handler &&
      (hook != Hook::after_execute || !context().after_execute_has_error))
    ++state_.run.errors_owed;
  if (hook == Hook::on_shutdown || hook == Hook::uncaught_exception_handler)
    note([] { return std::string("the hook throws"); }); // the pool's monitor tells of the others
  return true;
}

void Monitor::factory_gives_null() {
  note([] { return std::string("the factory gives no thread"); });
  state_.run.lacked_a_thread = true;
}

void Monitor::factory_throws() {
  note([] { return std::string("the factory throws"); });
  state_.run.lacked_a_thread = true;
  ++state_.run.errors_owed;
}

void Monitor::error_reported(bool has_error) {
  self().task_is_vetoed = false;
  std::uint8_t& owed = state_.run.errors_owed;
  require(has_error && (owed > 0 || has_extension_), Property::hooks, [&] {
    return fmt::format("{} calls the uncaught-exception handler with {}", own_name(),
                       has_error ? "an exception that it has had, or that is not for it"
                                 : "nothing");
  });
  if (owed > 0) --owed;
}

void Monitor::holds_lock(const void* mutex, int change) {
  if (pool().holds(mutex))
    context().main_lock_depth = static_cast<std::int8_t>(context().main_lock_depth + change);
}

void Monitor::runs_unlocked(const char* what) {
  require(context().main_lock_depth == 0 || has_extension_, Property::hooks,
          [&] { return fmt::format("{} runs {} under the pool's lock", own_name(), what); });
}

/// A call that finds another at work on the token returns before that has finished.
bool Monitor::token_must_be_stopped(const void* task) const {
  const bool pool_has_stopped = state_.pool.pool.stop_has_returned &&
                                !is_under_way(Activity::stopping) &&
                                !is_under_way(Activity::closing);
  const bool is_cancelled = state_.tasks[index_of(task)].may_be_interrupted &&
                            !is_under_way(Activity::cancelling) &&
                            !is_under_way(Activity::invoking);
  return pool_has_stopped || is_cancelled;
}

void Monitor::token_seen(const void* task, bool must_be_stopped, bool is_stopped) {
  const int index = index_of(task);
  const bool has_cause = ctl() >= Ctl::stop || state_.tasks[index].may_be_interrupted;
  require(is_stopped ? has_cause : !must_be_stopped, Property::stop_tokens, [&] {
    return fmt::format("the token of {} is {}", name_of(index),
                       is_stopped ? "stopped, with no shutdown_now and no cancel that interrupts"
                                  : "not stopped after a shutdown_now or a cancel that interrupts");
  });
}

std::optional<Complaint> Monitor::unstopped_token() const {
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    if (state_.threads[slot].activity != Activity::awaiting_stop) continue;
    const int task = state_.contexts[slot].target;
    if (ctl() >= Ctl::stop || state_.tasks[task].may_be_interrupted)
      return Complaint{Property::stop_tokens,
                       fmt::format("{} still waits after {}, and its token is never stopped",
                                   name_of(task),
                                   ctl() >= Ctl::stop ? "shutdown_now" : "its cancel")};
  }
  return std::nullopt;
}

} // namespace ctlpool::check
