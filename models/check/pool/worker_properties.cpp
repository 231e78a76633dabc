// hooks and interrupts, as far as they show while a worker goes round its loop.

#include <fmt/format.h>

#include "check/pool/pool_observer.hpp"

namespace ctlpool::check {

void PoolMonitor::before_execute_runs() {
  observer_.require(self().phase == Phase::between_tasks, Property::hooks, [&] {
    return fmt::format("{} calls before_execute again without after_execute", observer_.own_name());
  });
  require_alive();
  self().phase = Phase::before_task;
  self().forget_idleness();
  self().slack = {};
}

void PoolMonitor::after_execute_runs(bool with_error) {
  PoolThreadNote& thread = self();
  observer_.require(thread.phase != Phase::between_tasks, Property::hooks, [&] {
    return fmt::format("{} calls after_execute a second time for one task", observer_.own_name());
  });
  thread.phase = Phase::between_tasks;
  thread.slack = {};
  thread.was_killed = with_error && thread.is_counted;
}

void PoolMonitor::hook_throws() {
  observer_.note([] { return std::string("the hook throws"); });
  self().phase = Phase::between_tasks;
  self().was_killed = self().is_counted;
}

void PoolMonitor::task_begins() {
  self().phase = Phase::in_task;
  observer_.require(!notes_.pool.terminated_hook_ran, Property::termination, [&] {
    return fmt::format("{} starts after the pool has terminated", observer_.own_task());
  });
}

void PoolMonitor::task_ends() {
  PoolThreadNote& thread = self();
  observer_.require(thread.saw_interrupt || !notes_.pool.stop_has_returned, Property::interrupts,
                    [&] {
                      return fmt::format("{} runs on after shutdown_now, and was never interrupted",
                                         observer_.own_task());
                    });
  thread.phase = Phase::after_task;
  thread.saw_interrupt = thread.has_own_interrupt = false;
}

void PoolMonitor::interrupt_seen(bool was_cancelled) {
  observer_.note([] { return std::string("sees an interrupt"); });
  PoolThreadNote& thread = self();
  if (thread.phase != Phase::in_task) return;
  const bool has_cause = ctl() >= Ctl::stop || thread.has_own_interrupt || was_cancelled;
  observer_.require(has_cause, Property::interrupts, [&] {
    return fmt::format("{} is interrupted, though the pool is {} and nobody cancelled it",
                       observer_.own_task(), run_state_name(ctl()));
  });
  thread.saw_interrupt = true;
}

void PoolMonitor::interrupts_itself() {
  // An interrupt that is already pending merges with the pool's, so it counts as that one too.
  if (self().phase == Phase::in_task) self().has_own_interrupt = self().saw_interrupt = true;
}

void PoolMonitor::runs_outside_tasks(bool is_interrupted) {
  // A worker gets here only once it has left its loop. Another thread's interrupts are its own.
  observer_.require(!is_interrupted || !self().is_worker, Property::interrupts, [&] {
    return fmt::format("{} has left its loop, and is still interrupted", observer_.own_name());
  });
}

} // namespace ctlpool::check
