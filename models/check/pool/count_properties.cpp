// ctl-transitions, worker-count, core-kept, and the part of termination that shows in ctl.

#include <utility>

#include <fmt/format.h>

#include "check/pool/pool_observer.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

bool is_legal(Ctl from, Ctl to) {
  const Ctl state = run_state_of(from);
  const Ctl next = run_state_of(to);
  const int change = worker_count_of(to) - worker_count_of(from);
  if (state == next)
    return (change == 1 && state <= Ctl::shutdown) || (change == -1 && state <= Ctl::stop);
  if (change != 0 || next < state) return false;
  if (next <= Ctl::stop) return true;
  if (worker_count_of(from) != 0) return false;
  return next == Ctl::tidying ? state != Ctl::running : state == Ctl::tidying;
}

} // namespace

void PoolMonitor::ctl_read(Ctl value) {
  // The settings that go with a decision about the count are read after ctl. But a user's queue may
  // read ctl in the middle of an idle worker's decision.
  if (has_library_queue() || !self().is_idle()) self().slack = {};
  weigh_own_place(value);
  observer_.on_ctl_read(value);
}

void PoolMonitor::ctl_changed(Ctl to) {
  const Ctl from = ctl();
  notes_.pool.set_ctl(to);
  if (observer_.traced_) observer_.tracer_.show_ctl(to, number());
  if (from == to) return;
  observer_.ctl_edges_.add(from, to);
  // A count that falls below zero borrows from the run state, but the fault is in the counting.
  if (to == plus_workers(from, -1)) count_falls(to);
  observer_.require(is_legal(from, to), Property::ctl_transitions, [&] {
    return fmt::format("{} moves ctl from {} to {}, which is not a legal step",
                       observer_.own_name(), trace::describe(from), trace::describe(to));
  });
  if (to == plus_workers(from, 1)) count_rises(to);
  if (run_state_of(to) != run_state_of(from)) follow_run_state();
  self().slack = {};
  observer_.require(
      to != Ctl::terminated || notes_.pool.terminated_hook_ran, Property::termination,
      [] { return std::string("the pool is TERMINATED, but its terminated hook has not run"); });
}

void PoolMonitor::count_rises(Ctl to) {
  PoolThreadNote& thread = self();
  ++thread.reservations;
  // An idle worker has no slack for this, but users' code may run on it: a hook, or a queue.
  const std::int64_t limit =
      thread.is_idle() ? notes_.facts.highest_max : bounds_for(thread).ceiling;
  observer_.require(worker_count_of(to) <= limit, Property::worker_count, [&] {
    return fmt::format("{} raises the worker count to {}, past the limit of {}",
                       observer_.own_name(), worker_count_of(to), limit);
  });
  thread.owes_replacement = false;
  if (!thread.is_counted) thread.forget_idleness();
  observer_.on_count_rise(to);
}

void PoolMonitor::count_falls(Ctl to) {
  PoolThreadNote& thread = self();
  if (thread.reservations > 0) {
    --thread.reservations;
    observer_.on_rollback();
    return;
  }
  observer_.require(thread.is_counted, Property::worker_count, [&] {
    return fmt::format("{} lowers the worker count, in which it has no place",
                       observer_.own_name());
  });
  thread.is_counted = false;
  if (observer_.is_unwinding())
    thread = {.slack = thread.slack, .is_worker = true, .was_killed = true};
  const std::int64_t core = bounds_for(thread).floor;
  const bool may_leave = worker_count_of(to) >= core || thread.was_killed || !is_running(to);
  observer_.require(may_leave, Property::core_kept, [&] {
    return fmt::format("{} retires, which leaves a running pool with {} of its {} core workers",
                       observer_.own_name(), worker_count_of(to), core);
  });
  worker_leaves(to);
  thread.was_killed = false;
}

bool PoolMonitor::thread_starts() {
  observer_.require(self().reservations > 0, Property::worker_count, [&] {
    return fmt::format("{} starts a worker that has no place in the count", observer_.own_name());
  });
  --self().reservations;
  return observer_.lets_thread_start();
}

void PoolMonitor::thread_start_failed() {
  ++self().reservations;
  observer_.note([] { return std::string("the thread fails to start"); });
  if (observer_.traced_) observer_.tracer_.note_is_failed_start();
}

void PoolMonitor::shutdown_returned(Ctl promised) {
  observer_.require(ctl() >= promised, Property::termination, [&] {
    return fmt::format("{} is told that the pool is {}, but it is {}", observer_.own_name(),
                       run_state_name(promised), trace::describe(ctl()));
  });
  if (promised == Ctl::stop) notes_.pool.stop_has_returned = true;
}

void PoolMonitor::terminated_hook_runs() {
  observer_.note([] { return std::string("terminated()"); });
  observer_.require(!std::exchange(notes_.pool.terminated_hook_ran, true), Property::termination,
                    [] { return std::string("the terminated hook runs twice"); });
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    observer_.require(thread(slot).phase != Phase::in_task, Property::termination, [&] {
      return fmt::format("the terminated hook runs while {} is still running",
                         observer_.task_on(slot));
    });
  }
}

} // namespace ctlpool::check
