// task-fate and future-completes, as far as they show while tasks move.

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {
namespace {

using scenario::Fate;

std::string_view phrase_for(Fate fate) {
  switch (fate) {
  case Fate::ran: return "returns";
  case Fate::threw: return "throws";
  case Fate::caller_ran: return "has run on its caller";
  case Fate::rejected: return "is rejected";
  case Fate::discarded: return "is discarded";
  case Fate::returned: return "is returned by shutdown_now";
  case Fate::removed: return "is removed";
  default: return "is dropped, since it was cancelled";
  }
}

Promise promise_for(FutureState state) {
  switch (state) {
  case FutureState::fresh: return Promise::pending;
  case FutureState::completing: return Promise::completing;
  case FutureState::normal: return Promise::returned;
  case FutureState::exceptional: return Promise::threw;
  case FutureState::abandoned: return Promise::abandoned;
  default: return Promise::cancelled;
  }
}

bool is_waiting_for_a_fate(Stage stage) {
  return stage >= Stage::submitting && stage <= Stage::too_late;
}

} // namespace

void Monitor::settle(int task, Fate fate) {
  note([&] { return fmt::format("{} {}", name_of(task), phrase_for(fate)); });
  state_.tasks[task].stage = Stage::settled;
  state_.tasks[task].refusal = Refusal::none;
  control_->record(task, static_cast<std::uint8_t>(fate));
}

void Monitor::task_submitted(const void* task) {
  context().submitting = static_cast<std::int8_t>(index_of(task));
  state_.tasks[context().submitting].stage = Stage::submitting;
  begin_hand_over();
}

void Monitor::on_ctl_read(Ctl value) {
  weigh_errand(value);
  const int submitting = context().submitting;
  if (submitting < 0 || state_.tasks[submitting].stage != Stage::submitting) return;
  state_.tasks[submitting].stage = is_running(value) ? Stage::submitted : Stage::too_late;
}

void Monitor::task_identified(TaskId id) {
  if (context().submitting >= 0) task_ids_.at(context().submitting) = id;
}

const void* Monitor::handler_begins() {
  task_refused();
  state_.tasks.at(context().submitting).refusal = Refusal::quiet;
  return task_addresses_.at(context().submitting);
}

void Monitor::handler_ends(const void* task, bool threw, bool kept_task) {
  TaskNote& note = state_.tasks[index_of(task)];
  if (kept_task || note.stage == Stage::settled) note.refusal = Refusal::none;
  else if (threw) note.refusal = Refusal::thrown;
}

Monitor::Activity Monitor::task_begins(const void* task, bool is_interrupted) {
  const int index = index_of(task);
  note([&] { return fmt::format("{} starts", name_of(index)); });
  const Stage stage = std::exchange(state_.tasks[index].stage, Stage::running);
  require(is_waiting_for_a_fate(stage), Property::task_fate,
          [&] { return fmt::format("{} runs a second time", name_of(index)); });

  ThreadNote& thread = self();
  state_.outer_submissions.at(index) = context().submitting;
  if (phase() == Phase::before_task) {
    context().running = static_cast<std::int8_t>(index);
    require(stage != Stage::too_late, Property::task_fate, [&] {
      return fmt::format("{} was submitted after the shutdown, and runs on a worker",
                         name_of(index));
    });
    pool().task_begins();
    if (is_interrupted) interrupt_seen();
  } else {
    require(thread.activity == Activity::rejecting, Property::hooks,
            [&] { return fmt::format("{} runs without before_execute", name_of(index)); });
  }
  return std::exchange(thread.activity, Activity::nothing_special);
}

void Monitor::task_ends(const void* task, Activity outer, bool threw, bool is_interrupted) {
  const int index = index_of(task);
  end_errand();
  self().activity = outer;
  context().submitting = state_.outer_submissions.at(index);
  if (phase() != Phase::in_task || context().running != index) {
    settle(index, Fate::caller_ran);
    return;
  }
  if (is_interrupted) interrupt_seen();
  pool().task_ends();
  if (!runs_again(index, threw)) settle(index, threw ? Fate::threw : Fate::ran);
}

void Monitor::interrupt_seen() {
  pool().interrupt_seen(phase() == Phase::in_task &&
                        state_.tasks[context().running].may_be_interrupted);
}

void Monitor::interrupts_itself() { pool().interrupts_itself(); }

std::optional<Fate> Monitor::fate_when_dropped(int task) {
  const TaskNote& note = state_.tasks[task];
  const Activity activity = self().activity;
  const scenario::Policy policy = scenario_.pool.policy;
  if (note.future == Promise::cancelled) return Fate::cancelled;
  if (note.refusal == Refusal::thrown) return Fate::rejected;
  if (note.refusal == Refusal::quiet) {
    const bool should_have_run = policy == scenario::Policy::caller_runs && is_running(ctl());
    return should_have_run ? std::nullopt : std::optional(Fate::discarded);
  }
  if (activity == Activity::returning) return Fate::returned;
  if (activity == Activity::removing && context().target == task) return Fate::removed;
  if (activity == Activity::rejecting && policy == scenario::Policy::discard_oldest)
    return Fate::discarded;
  return std::nullopt;
}

void Monitor::task_dropped(const void* task) {
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  const bool caller_has_future = note.refusal != Refusal::thrown;
  if (note.stage != Stage::settled) {
    const std::optional<Fate> fate = fate_when_dropped(index);
    require(fate.has_value(), Property::task_fate, [&] {
      return fmt::format("{} is lost: {} destroys it, though it was neither run nor refused",
                         name_of(index), own_name());
    });
    settle(index, fate.value_or(Fate::none));
  }
  if (!caller_has_future) note.future = Promise::none;
  require(
      note.future != Promise::pending || is_cancellable_.at(index), Property::future_completes,
      [&] { return fmt::format("{} is gone, but its future never completes", name_of(index)); });
}

const void* Monitor::future_created() {
  state_.tasks.at(context().submitting).future = Promise::pending;
  return task_addresses_.at(context().submitting);
}

void Monitor::future_changed(const void* task, FutureState to) {
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  const Promise next = promise_for(to);
  const bool goes_on = note.future == Promise::pending ||
                       (note.future == Promise::completing && next != Promise::cancelled) ||
                       (note.future == Promise::cancelled && to == FutureState::interrupted);
  require(goes_on, Property::future_completes,
          [&] { return fmt::format("the future of {} completes twice", name_of(index)); });
  note.future = next;
  if (to == FutureState::interrupting) note.may_be_interrupted = true;
}

void Monitor::got(const void* task, Fate result) {
  const int index = index_of(task);
  const Promise future = state_.tasks[index].future;
  const bool agrees = (result == Fate::ran && future == Promise::returned) ||
                      (result == Fate::threw && future == Promise::threw) ||
                      (result == Fate::cancelled && future >= Promise::abandoned);
  require(agrees, Property::future_completes, [&] {
    return fmt::format("get gives a result that the future of {} does not hold", name_of(index));
  });
}

} // namespace ctlpool::check
