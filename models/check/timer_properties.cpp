// no-early-run, no-overlap, no-run-after-cancel and timer-policies; and what termination and
// no-stranded-task ask of a queue whose tasks may rightly wait.

#include <algorithm>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {
namespace {

std::string in_ticks(int count) { return fmt::format("{} tick{}", count, count == 1 ? "" : "s"); }

} // namespace

void Monitor::hand_over_begins(const void* task) {
  const int index = index_of(task);
  if (scenario_.pool.queue == scenario::QueueKind::delay)
    context().timing = static_cast<std::int8_t>(index);
  state_.tasks[index].is_owed = terms_of(index).how == scenario::Action::submit_to_service;
}

void Monitor::hand_over_ends(const void* task, bool accepted) {
  TaskNote& note = state_.tasks[index_of(task)];
  context().timing = -1;
  if (!accepted) note.is_owed = false;
  note.is_accepted = accepted && note.stage != Stage::settled;
  if (scenario_.pool.block_timeout) note.forget_time();
  survey_queue();
}

void Monitor::bar_run(int task) {
  TaskNote& note = state_.tasks[task];
  const bool must_stop = ctl() >= Ctl::stop || !terms_.continue_periodic.can_be_on;
  if (note.future == Promise::cancelled) note.bar = Bar::cancel;
  else if (terms_of(task).period > 0 && !is_running(ctl()) && must_stop) note.bar = Bar::shutdown;
}

void Monitor::run_begins(const void* task) {
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  const TaskTerms& terms = terms_of(index);
  const std::string name = name_of(index);
  require(terms.period == 0 || note.stage != Stage::running, Property::no_overlap, [&] {
    return fmt::format("{} starts {}, whose last run has not ended", own_name(), name);
  });
  require(note.bar != Bar::cancel, Property::no_run_after_cancel, [&] {
    return fmt::format("{} starts, though it was cancelled before {} came to it", name, own_name());
  });
  require(note.bar != Bar::shutdown, Property::timer_policies, [&] {
    return fmt::format("the periodic task {} starts, though the pool was shut down before {} came "
                       "to it",
                       name, own_name());
  });
  // What shutdown_now has returned runs when its caller says.
  const bool is_returned = self().activity == Activity::returning;
  if (scenario_.pool.queue == scenario::QueueKind::delay && !is_returned) {
    const int early = note.has_time ? note.ticks_left : note.runs == 0 ? terms.delay : terms.period;
    require(early <= 0, Property::no_early_run,
            [&] { return fmt::format("{} starts {} before its time", name, in_ticks(early)); });
  }
  survey_queue();
  const bool jumped = note.jumped_the_queue;
  require(!jumped || is_returned, Property::queue_order, [&] {
    return fmt::format("{} left the queue while a task that comes before it stayed there", name);
  });
  if (terms.how != scenario::Action::schedule_at_fixed_rate) note.forget_time();
}

bool Monitor::is_on_run(int run) { return state_.tasks.at(context().running).runs + 1 == run; }

bool Monitor::runs_again(int task, bool threw) {
  const TaskTerms& terms = terms_of(task);
  if (terms.period == 0 || threw) return false;
  TaskNote& timer = state_.tasks[task];
  ++timer.runs;
  note([&] { return fmt::format("{} ends run {}", name_of(task), int{timer.runs}); });
  timer.stage = Stage::submitted;
  if (terms.how == scenario::Action::schedule_at_fixed_rate)
    timer.ticks_left = static_cast<std::int8_t>(timer.ticks_left + terms.period);
  else context().timing = static_cast<std::int8_t>(task);
  return true;
}

void Monitor::drop_begins(const void* task) {
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  // That policy discards nothing: its task may be another thread's before it returns.
  if (scenario_.pool.policy == scenario::Policy::block && note.refusal == Refusal::quiet)
    note.refusal = Refusal::none;

  const Activity activity = self().activity;
  const bool has_another_cause =
      note.refusal != Refusal::none || activity == Activity::returning || self().task_is_vetoed ||
      (activity == Activity::removing && context().target == index) ||
      (note.future == Promise::cancelled && terms_of(index).is_cancellable);
  if (scenario_.pool.queue != scenario::QueueKind::delay || note.stage == Stage::settled ||
      note.future < Promise::abandoned || has_another_cause)
    return;
  const TaskTerms& terms = terms_of(index);
  const bool a_policy_allows_it = terms.period > 0
                                      ? terms_.continue_periodic.can_be_off
                                      : terms.delay > 0 && terms_.execute_delayed.can_be_off;
  require(ctl() >= Ctl::stop || (!is_running(ctl()) && a_policy_allows_it),
          Property::timer_policies, [&] {
            return fmt::format("{} cancels {}, which a pool that is {} should keep", own_name(),
                               name_of(index), run_state_name(ctl()));
          });
  settle(index, Fate::cancelled);
}

std::optional<Complaint> Monitor::timers_at_rest(const PoolView& view) const {
  if (scenario_.pool.queue != scenario::QueueKind::delay) return std::nullopt;
  const bool is_shut_down = !is_running(ctl());
  const Sleeper* const sleeper = first_to_wake();
  for (const TaskId id : view.queued) {
    const int task = task_with(id);
    if (task < 0) continue; // an extension's own
    const TaskNote& note = state_.tasks[task];
    const std::string name = name_of(task);
    const bool is_to_come = note.ticks_left > 0;
    const bool is_cancelled = note.future == Promise::cancelled;
    if (is_cancelled && !terms_.remove_on_cancel.can_be_off)
      return Complaint{Property::timer_policies,
                       name + " is cancelled, and stays in the queue despite remove_on_cancel"};
    if (is_shut_down && is_cancelled && is_to_come)
      return Complaint{Property::termination,
                       fmt::format("{} is cancelled, but keeps the pool from terminating for {}",
                                   name, in_ticks(note.ticks_left))};
    const bool is_kept =
        terms_of(task).period > 0 ? view.continues_periodic : view.executes_delayed || !is_to_come;
    if (is_shut_down && !is_kept)
      return Complaint{Property::timer_policies,
                       name + " stays in the queue after the shutdown, against its policy"};
    const int late = sleeper == nullptr ? 0 : sleeper->until - state_.run.tick;
    if (note.stage < Stage::running && late > std::max<int>(note.ticks_left, 0))
      return Complaint{Property::no_stranded_task,
                       fmt::format("{} is due at tick {}, but the idle workers sleep until tick {}",
                                   name, state_.run.tick + note.ticks_left, sleeper->until)};
  }
  return std::nullopt;
}

} // namespace ctlpool::check
