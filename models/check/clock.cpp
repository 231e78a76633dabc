// The clock of an extended model. docs/scenarios.md argues that it loses no behaviour.

#include <algorithm>
#include <climits>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

void Monitor::keep_clock(void* clock) { clock_ = clock; }
void* Monitor::clock() const { return clock_; }

/// Once the clock is past every time that is set or that follows from one, more ticks would only
/// shift all later times alike.
int Monitor::ticks_that_matter() const {
  int ticks = state_.run.ticks_that_matter_to_steps;
  for (int task = 0; task < task_slots(); ++task) {
    const TaskNote& note = state_.tasks[task];
    const TaskTerms& terms = terms_of(task);
    if (!note.has_time) continue;
    const int periods_to_come =
        terms.how == scenario::Action::schedule_at_fixed_rate ? terms.last_run - 1 - note.runs : 0;
    ticks = std::max(ticks, note.ticks_left + periods_to_come * terms.period + 1);
  }
  return ticks;
}

int Monitor::clock_read() {
  if (const int ticks = ticks_that_matter(); ticks > 0)
    clock_reaches(state_.run.tick + control_->choose(ticks + 1));
  const int task = std::exchange(context().timing, -1);
  if (task >= 0 && state_.tasks[task].stage != Stage::settled) {
    TaskNote& note = state_.tasks[task];
    const TaskTerms& terms = terms_of(task);
    note.has_time = true;
    note.ticks_left = static_cast<std::int8_t>(
        scenario_.pool.block_timeout.value_or(note.runs == 0 ? terms.delay : terms.period));
  }
  return state_.run.tick;
}

void Monitor::clock_reaches(int tick) {
  const int passed = tick - state_.run.tick;
  if (passed <= 0) return;
  note([&] { return fmt::format("the clock reaches {}", tick); });
  state_.run.tick = tick;
  std::uint8_t& to_come = state_.run.ticks_that_matter_to_steps;
  to_come = static_cast<std::uint8_t>(std::max(to_come - passed, 0));
  for (TaskNote& note : state_.tasks) {
    if (note.has_time)
      note.ticks_left =
          static_cast<std::int8_t>(std::max(note.ticks_left - passed, -most_ticks_late));
  }
}

bool Monitor::is_in_a_timed_step() {
  const Activity activity = self().activity;
  const bool stands_in =
      in_pool(control_->current_thread()).reservations > 0 && phase() != Phase::in_task;
  return activity == Activity::getting || activity == Activity::taking_completed ||
         activity == Activity::awaiting_time || (activity == Activity::invoking && !stands_in);
}

void Monitor::deadline_is_set(int tick) {
  if (!is_in_a_timed_step()) return;
  std::uint8_t& to_come = state_.run.ticks_that_matter_to_steps;
  to_come = static_cast<std::uint8_t>(std::max<int>(to_come, tick - state_.run.tick + 1));
}

void Monitor::sleeps(Sleeper sleeper) {
  // No other queue holds a task back, so an idle worker's time-out is luck there.
  if (sleeper.until != Sleeper::soon || scenario_.pool.queue == scenario::QueueKind::delay)
    state_.sleepers[control_->current_thread()] = sleeper;
}

bool Monitor::wakes() {
  const bool was_roused =
      state_.sleepers[control_->current_thread()].was_roused || self().is_roused;
  state_.sleepers[control_->current_thread()] = {};
  self().is_roused = false;
  return was_roused;
}

const Sleeper* Monitor::first_to_wake() const {
  const Sleeper* first = nullptr;
  for (const Sleeper& sleeper : state_.sleepers) {
    if (sleeper.is_the_pools() && (first == nullptr || sleeper.until < first->until))
      first = &sleeper;
  }
  return first;
}

void* Monitor::time_must_pass() {
  bool has_no_timer = false;
  fail_on([&] {
    const PoolView view = pool().look();
    has_no_timer = scenario_.pool.queue == scenario::QueueKind::delay && view.queued.empty();
    std::optional<Complaint> complaint = timers_at_rest(view);
    if (!complaint) complaint = blocked_in_vain(view);
    if (!complaint) complaint = missed_completion();
    return complaint;
  });
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    // With no timer left, a worker's time-out is luck again. A stand-in counts on its own.
    const Sleeper& sleeper = state_.sleepers[slot];
    if (sleeper.is_the_pools() && !(has_no_timer && in_pool(slot).is_counted)) return sleeper.mutex;
  }
  return nullptr;
}

void Monitor::pass_time() {
  if (const Sleeper* const sleeper = first_to_wake())
    clock_reaches(sleeper->until == Sleeper::soon ? state_.run.tick + 1 : sleeper->until);
}

void* Monitor::next_sleeper() {
  for (Sleeper& sleeper : state_.sleepers) {
    if (sleeper.is_the_pools()) return std::exchange(sleeper, {.was_roused = true}).condition;
  }
  return nullptr;
}

Sleeper Monitor::rouse_a_step() {
  const auto* const first = std::ranges::min_element(state_.sleepers, {}, [](const Sleeper& each) {
    return each.is_released == nullptr ? INT_MAX : each.until;
  });
  state_.threads.at(first - state_.sleepers.begin()).is_roused = true;
  return *first;
}

} // namespace ctlpool::check
