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
  if (!is_open_) control_->record(task, static_cast<std::uint8_t>(fate));
  else if (!control_->is_trying_a_value()) findings_.add(kind_of(task), fate);
  if (terms_of(task).is_expected) hold_against_never(kind_of(task), fate);
}

void Monitor::task_submitted(const void* task) {
  context().submitting = static_cast<std::int8_t>(index_of(task));
  state_.tasks[context().submitting].stage = Stage::submitting;
  context().has_yet_to_read_ctl = true;
  begin_hand_over();
}

void Monitor::on_ctl_read(Ctl value) {
  weigh_errand(value);
  if (self().activity == Activity::prestarting)
    self().saw_no_room |=
        worker_count_of(value) >= pool().setting(Setting::core) || state_.run.setters_under_way > 0;
  const int submitting = context().submitting;
  if (!std::exchange(context().has_yet_to_read_ctl, false) || submitting < 0 ||
      state_.tasks[submitting].stage != Stage::submitting)
    return;
  state_.tasks[submitting].stage = is_running(value) ? Stage::submitted : Stage::too_late;
}

void Monitor::task_identified(TaskId id) {
  std::int8_t& task = context().submitting;
  if (task < 0 || state_.ids.at(task) != TaskId::none) return;
  state_.ids.at(task) = id;
  // A batch is made first, and nothing tells when each of its tasks is handed over.
  if (invokes(terms_of(task).how)) task = -1;
}

const void* Monitor::handler_begins(TaskId id) {
  runs_unlocked("the rejection handler");
  const int task = task_with(id);
  const bool is_the_submitted =
      task >= 0 && (task == context().submitting || invokes(terms_of(task).how));
  require(is_the_submitted || has_extension_, Property::hooks, [&] {
    return fmt::format("the rejection handler is given another task than the one of {}",
                       own_name());
  });
  if (is_the_submitted) context().submitting = static_cast<std::int8_t>(task);
  task_refused();
  state_.tasks.at(context().submitting).refusal = Refusal::quiet;
  return address_of_task(context().submitting);
}

void Monitor::handler_ends(const void* task, bool threw, bool kept_task) {
  TaskNote& note = state_.tasks[index_of(task)];
  if (kept_task || note.stage == Stage::settled) note.refusal = Refusal::none;
  else if (threw) note.refusal = Refusal::thrown;
  if (self().activity == Activity::invoking) context().submitting = -1;
}

Monitor::Activity Monitor::task_begins(const void* task, bool is_interrupted) {
  const int index = index_of(task);
  note([&] { return fmt::format("{} starts", name_of(index)); });
  const Stage stage = std::exchange(state_.tasks[index].stage, Stage::running);
  require(is_waiting_for_a_fate(stage), Property::task_fate,
          [&] { return fmt::format("{} runs a second time", name_of(index)); });

  runs_unlocked("a task");
  ThreadNote& thread = self();
  state_.outer_submissions.at(index) = context().submitting;
  if (phase() == Phase::before_task) {
    context().running = static_cast<std::int8_t>(index);
    require(stage != Stage::too_late, Property::task_fate, [&] {
      return fmt::format("{} was submitted after the shutdown, and runs on a worker",
                         name_of(index));
    });
    require(context().offered == index || has_extension_, Property::hooks, [&] {
      return fmt::format("{} runs, but before_execute was given another task", name_of(index));
    });
    pool().task_begins();
    if (is_interrupted) interrupt_seen();
  } else {
    require(thread.activity == Activity::rejecting || thread.activity == Activity::returning,
            Property::hooks,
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
  self().task_threw = threw && state_.tasks[index].future == Promise::none;
  if (!runs_again(index, threw)) settle(index, threw ? Fate::threw : Fate::ran);
}

void Monitor::interrupt_seen() {
  // A client that stands in for a worker may get an interrupt that is meant for itself.
  const bool may_be_its_own = self().is_client && terms_.clients_may_be_interrupted;
  pool().interrupt_seen(phase() == Phase::in_task &&
                        (state_.tasks[context().running].may_be_interrupted || may_be_its_own));
}

void Monitor::interrupts_itself() { pool().interrupts_itself(); }

std::optional<Fate> Monitor::fate_when_dropped(int task) {
  const TaskNote& note = state_.tasks[task];
  const Activity activity = self().activity;
  // A batch cancels the task that was rejected too.
  if (note.refusal == Refusal::thrown) return Fate::rejected;
  if (note.future == Promise::cancelled) return Fate::cancelled;
  if (note.refusal == Refusal::quiet) {
    const bool should_have_run = scenario_.pool.policy == scenario::Policy::caller_runs &&
                                 !terms_.policy_changes && is_running(ctl());
    return should_have_run ? std::nullopt : std::optional(Fate::discarded);
  }
  if (activity == Activity::returning) return Fate::returned;
  if (activity == Activity::removing && context().target == task) return Fate::removed;
  if ((activity == Activity::rejecting && terms_.may_discard_oldest) ||
      (activity == Activity::closing && ctl() >= Ctl::stop) ||
      (self().task_is_vetoed && context().offered == task))
    return Fate::discarded;
  return std::nullopt;
}

void Monitor::settle_unrun(int task) {
  if (state_.tasks[task].stage == Stage::settled) return;
  const std::optional<Fate> fate = fate_when_dropped(task);
  require(fate.has_value(), Property::task_fate, [&] {
    return fmt::format("{} is lost: {} destroys it, though it was neither run nor refused",
                       name_of(task), own_name());
  });
  settle(task, fate.value_or(Fate::none));
}

void Monitor::task_dropped(const void* task) {
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  const bool caller_has_future = note.refusal != Refusal::thrown;
  if (self().activity == Activity::removing && context().target == index) self().deeds = 1;
  settle_unrun(index);
  if (!caller_has_future) note.future = Promise::none;
  require(
      note.future != Promise::pending || terms_of(index).is_cancellable, Property::future_completes,
      [&] { return fmt::format("{} is gone, but its future never completes", name_of(index)); });
  let_go(task);
}

const void* Monitor::future_created() {
  if (scenario_.tasks.empty()) return nullptr; // a probe's
  if (ThreadContext& own = context(); own.next_in_batch < own.end_of_batch) {
    own.submitting = own.next_in_batch++;
    state_.tasks.at(own.submitting).stage = is_running(ctl()) ? Stage::submitted : Stage::too_late;
  }
  state_.tasks.at(context().submitting).future = Promise::pending;
  const void* const task = address_of_task(context().submitting);
  hold(task);
  return task;
}

void Monitor::future_changed(const void* task, FutureState to) {
  if (task == nullptr) return;
  const int index = index_of(task);
  TaskNote& note = state_.tasks[index];
  const Promise next = promise_for(to);
  const bool goes_on = note.future == Promise::pending ||
                       (note.future == Promise::completing && next != Promise::cancelled) ||
                       (note.future == Promise::cancelled && to == FutureState::interrupted);
  require(goes_on, Property::future_completes,
          [&] { return fmt::format("the future of {} completes twice", name_of(index)); });
  note.future = next;
  // The submitter of a Task shares it until the call returns, and so may destroy it much later.
  if (next == Promise::abandoned && terms_of(index).how == Action::submit_task) settle_unrun(index);
  if (to == FutureState::interrupting) note.may_be_interrupted = true;
  if (self().activity == Activity::cancelling && context().target == index &&
      (to == FutureState::cancelled || to == FutureState::interrupting))
    self().deeds = to == FutureState::cancelled ? 1 : 2;
}

bool Monitor::is_done(const void* task) const {
  return state_.tasks[index_of(task)].future > Promise::pending;
}

void Monitor::got(const void* task, bool was_done, Answer answer) {
  const int index = index_of(task);
  if (answer == Answer::timed_out || answer == Answer::interrupted) {
    require(!was_done, Property::call_results, [&] {
      return fmt::format("{} gives up the wait for {}, whose future was done before it began",
                         own_name(), name_of(index));
    });
    return;
  }
  const Promise future = state_.tasks[index].future;
  const bool has_a_value =
      answer == Answer::ran || (answer == Answer::empty && terms_of(index).is_taken);
  const bool agrees = (has_a_value && future == Promise::returned) ||
                      (answer == Answer::threw && future == Promise::threw) ||
                      (answer == Answer::abandoned && future == Promise::abandoned) ||
                      (answer == Answer::cancelled && future == Promise::cancelled);
  require(agrees, Property::future_completes, [&] {
    return fmt::format("get gives a result that the future of {} does not hold", name_of(index));
  });
}

} // namespace ctlpool::check
