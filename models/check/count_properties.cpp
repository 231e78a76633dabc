// ctl-transitions, worker-count, core-kept, core-within-max, and the part of termination that
// shows in ctl.

#include <algorithm>

#include <fmt/format.h>

#include "check/monitor.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {
namespace {

constexpr int largest_bound = 255;

std::uint8_t as_bound(int size) {
  return static_cast<std::uint8_t>(std::clamp(size, 0, largest_bound));
}

void widen(Bounds& bounds, Bounds other) {
  bounds = {std::min(bounds.floor, other.floor), std::max(bounds.ceiling, other.ceiling)};
}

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

void Monitor::ctl_read(Ctl value) {
  ThreadNote& thread = self();
  if (thread.role == Role::none) return;
  // The settings that go with a decision about the count are read after ctl.
  thread.bounds = state_.pool.bounds;
  const int submitting = context().submitting;
  if (submitting < 0 || state_.tasks[submitting].stage != Stage::submitting) return;
  state_.tasks[submitting].stage = is_running(value) ? Stage::submitted : Stage::too_late;
}

void Monitor::ctl_changed(Ctl to) {
  const Ctl from = std::exchange(state_.pool.ctl, to);
  if (traced_) tracer_.show_ctl(to);
  if (from == to) return;
  ctl_edges_.add(from, to);
  // A count that falls below zero borrows from the run state, but the fault is in the counting.
  if (to == plus_workers(from, -1)) count_falls(to);
  require(is_legal(from, to), Property::ctl_transitions, [&] {
    return fmt::format("{} moves ctl from {} to {}, which is not a legal step", own_name(),
                       trace::describe(from), trace::describe(to));
  });
  if (to == plus_workers(from, 1)) count_rises(to);
  require(to != Ctl::terminated || state_.pool.terminated_hook_ran, Property::termination, [] {
    return std::string("the pool is TERMINATED, but its terminated hook has not run");
  });
}

void Monitor::count_rises(Ctl to) {
  ThreadNote& thread = self();
  ++thread.reservations;
  require(worker_count_of(to) <= thread.bounds.ceiling, Property::worker_count, [&] {
    return fmt::format("{} raises the worker count to {}, past the limit of {}", own_name(),
                       worker_count_of(to), thread.bounds.ceiling);
  });
}

void Monitor::count_falls(Ctl to) {
  ThreadNote& thread = self();
  if (thread.reservations > 0) {
    --thread.reservations;
    return;
  }
  require(thread.is_counted, Property::worker_count, [&] {
    return fmt::format("{} lowers the worker count, in which it has no place", own_name());
  });
  thread.is_counted = false;
  const bool keeps_core = worker_count_of(to) >= thread.bounds.floor;
  require(keeps_core || thread.was_killed || !is_running(to), Property::core_kept, [&] {
    return fmt::format("{} retires, which leaves a running pool with {} of its {} core workers",
                       own_name(), worker_count_of(to), thread.bounds.floor);
  });
  thread.was_killed = false;
}

void Monitor::setting_changes(scenario::Action action, int value, int maximum) {
  PoolNote& pool = state_.pool;
  ++pool.setters_under_way;
  if (action != scenario::Action::core_timeout)
    widen(pool.bounds, {as_bound(value), as_bound(maximum)});
  else if (value != 0) pool.bounds.floor = 0;
  for (ThreadNote& thread : state_.threads) {
    if (thread.role != Role::none) widen(thread.bounds, pool.bounds);
  }
}

void Monitor::setting_changed(bool accepted) {
  if (!accepted) note([] { return std::string("the pool refuses that setting"); });
  if (--state_.pool.setters_under_way > 0) return;
  fail_on([this]() -> std::optional<Complaint> {
    const PoolView view = look_at_pool();
    state_.pool.bounds = {as_bound(view.core_may_time_out ? 0 : view.core), as_bound(view.max)};
    if (view.core <= view.max) return std::nullopt;
    return Complaint{Property::core_within_max,
                     fmt::format("the setters have returned, and leave a core size of {} above a "
                                 "maximum of {}",
                                 view.core, view.max)};
  });
}

bool Monitor::thread_starts() {
  require(self().reservations > 0, Property::worker_count, [&] {
    return fmt::format("{} starts a worker that has no place in the count", own_name());
  });
  --self().reservations;
  const bool fails = state_.pool.start_failures_left > 0 && control_->choose(2) == 1;
  if (fails) --state_.pool.start_failures_left;
  else if (self().activity == Activity::prestarting) count_prestart();
  return !fails;
}

// Workers may leave as fast as they start, so the count alone does not make the call return.
void Monitor::count_prestart() {
  require(++self().prestarted <= largest_core_, Property::worker_count, [&] {
    return fmt::format("{} starts {} workers in one prestart_all, for a core of {}", own_name(),
                       self().prestarted, largest_core_);
  });
}

void Monitor::thread_start_failed() {
  ++self().reservations;
  note([] { return std::string("the thread fails to start"); });
  if (traced_) tracer_.note_is_failed_start();
}

void Monitor::shutdown_returned(Ctl promised) {
  require(state_.pool.ctl >= promised, Property::termination, [&] {
    return fmt::format("{} is told that the pool is {}, but it is {}", own_name(),
                       run_state_name(promised), trace::describe(state_.pool.ctl));
  });
  if (promised == Ctl::stop) state_.pool.stop_has_returned = true;
}

void Monitor::terminated_hook_runs() {
  note([] { return std::string("terminated()"); });
  require(!std::exchange(state_.pool.terminated_hook_ran, true), Property::termination,
          [] { return std::string("the terminated hook runs twice"); });
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    require(state_.threads[slot].phase != Phase::in_task, Property::termination, [&] {
      return fmt::format("the terminated hook runs while {} is still running",
                         name_of(state_.contexts[slot].running));
    });
  }
}

} // namespace ctlpool::check
