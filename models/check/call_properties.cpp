// call-results: what a call gives fits what happened while it ran. Setters and getters are in
// setting_properties.cpp.

#include <algorithm>
#include <bit>
#include <span>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {
namespace {

using scenario::Action;
using scenario::Answer;

std::uint32_t bit_of(int task) { return 1U << static_cast<unsigned>(task); }

bool ran_out_of_time(StepStart start, Answer answer) {
  return answer == Answer::timed_out || (start.action == Action::await && answer == Answer::no) ||
         (start.action == Action::sleep && answer == Answer::ok);
}

/// As in Java, these leave an interrupt set if they are given no time.
bool never_waits(StepStart start) {
  return start.time == StepStart::Time::none &&
         (start.action == Action::await || start.action == Action::take_completed ||
          start.action == Action::invoke_all);
}

} // namespace

std::string Monitor::own_step() const {
  const Step* const step = current_steps_.at(control_->current_thread());
  if (step == nullptr) return "a step";
  Step bare = *step;
  bare.stated = {};
  return fmt::format("`{}` of {}", spell(bare, scenario_), own_name());
}

void Monitor::check_time_and_flag(StepStart start, Answer answer, bool is_interrupted) {
  const auto demand = [this](bool holds, const char* fault) {
    require(holds, Property::call_results, [&] { return fmt::format("{} {}", own_step(), fault); });
  };
  const bool timed_out = ran_out_of_time(start, answer);
  demand(!timed_out || (start.time != StepStart::Time::unlimited && state_.run.tick >= start.due),
         "times out before its time");
  const bool throws = answer == Answer::interrupted;
  demand(!throws || !never_waits(start), "throws Interrupted, though it is given no time to wait");
  if (start.interrupt == StepStart::Flag::unknown) return;
  const bool was_interrupted = start.interrupt == StepStart::Flag::set;
  demand(!throws || was_interrupted, "throws Interrupted, though nothing has interrupted it");
  demand(!was_interrupted || !timed_out || never_waits(start),
         "times out, and misses an interrupt");
  demand(!throws || !is_interrupted, "throws Interrupted, and leaves the interrupt flag set");
  demand(throws || is_interrupted == was_interrupted,
         was_interrupted ? "swallows an interrupt" : "leaves its thread interrupted");
}

bool Monitor::is_terminated() const { return ctl() == Ctl::terminated; }

void Monitor::await_returned(bool is_terminated, bool may_time_out) {
  if (is_terminated) return shutdown_returned(Ctl::terminated);
  require(may_time_out, Property::call_results, [&] {
    return fmt::format("{} gives false, though it has no time-out or the pool had terminated",
                       own_step());
  });
}

void Monitor::cancel_returned(const void* task, bool may_interrupt, bool cancelled) {
  const int deed = self().deeds;
  const bool fits = cancelled ? deed == (may_interrupt ? 2 : 1) : deed == 0 && is_done(task);
  require(fits, Property::call_results, [&] {
    const char* const fact = deed == 2   ? "it has cancelled the future with an interrupt"
                             : deed == 1 ? "it has cancelled the future with no interrupt"
                             : cancelled ? "it has not cancelled the future"
                                         : "the future is not done";
    return fmt::format("{} gives {}, and {}", own_step(), cancelled, fact);
  });
}

std::uint32_t Monitor::queued_tasks() {
  std::uint32_t tasks = 0;
  const auto look = [&] {
    for (const TaskId id : pool().look().queued) {
      if (const int task = task_with(id); task >= 0) tasks |= bit_of(task);
    }
  };
  control_->run_as_host(std::cref(look));
  return tasks;
}

void Monitor::remove_returned(bool removed) {
  const int task = context().target;
  // A cancel destroys the callable, so nothing shows when the rest of such a task goes.
  const bool fits =
      removed == (self().deeds > 0) || (removed && state_.tasks[task].future == Promise::cancelled);
  require(fits || has_extension_, Property::call_results, [&] {
    return fmt::format("{} gives {}, though it has {}removed {}", own_step(), removed,
                       removed ? "not " : "", name_of(task));
  });
  const bool may_come_back = terms_of(task).period > 0 || has_extension_;
  require(may_come_back || (queued_tasks() & bit_of(task)) == 0, Property::call_results,
          [&] { return fmt::format("{} leaves {} in the queue", own_step(), name_of(task)); });
}

TaskId Monitor::cancelled_in_queue(std::size_t others) {
  TaskId found = TaskId::none;
  const auto look = [&] {
    for (const TaskId id : pool().look().queued) {
      const int task = task_with(id);
      if (task >= 0 && state_.tasks[task].future == Promise::cancelled && others-- == 0) found = id;
    }
  };
  if (!has_extension_) control_->run_as_host(std::cref(look));
  return found;
}

void Monitor::purge_returned(TaskId cancelled) {
  const int task = task_with(cancelled);
  require(task < 0 || (queued_tasks() & bit_of(task)) == 0, Property::call_results, [&] {
    return fmt::format("{} leaves {} in the queue, which was cancelled before", own_step(),
                       name_of(task));
  });
}

void Monitor::task_returned(TaskId id, TaskId previous) {
  if (has_extension_) return; // whose queue has an order of its own
  const int task = task_with(id);
  require(task >= 0, Property::call_results,
          [] { return std::string("shutdown_now returns a task that the pool was never given"); });
  const int before = task_with(previous);
  if (task < 0 || before < 0) return;
  // A task that comes while the queue is being drained may be last whatever its rank.
  const bool is_ranked = scenario_.pool.queue >= scenario::QueueKind::priority;
  const bool were_both_there =
      state_.tasks[task].was_seen_queued && state_.tasks[before].was_seen_queued;
  require((is_ranked && !were_both_there) || !comes_before(task, before), Property::call_results,
          [&] {
            return fmt::format("shutdown_now returns {} before {}, against the order of the queue",
                               name_of(before), name_of(task));
          });
}

void Monitor::check_prestart(int count) {
  // A worker for tasks that have none is no core worker.
  require(count <= terms_.largest_core || state_.run.lacked_a_thread || has_extension_,
          Property::call_results,
          [&] { return fmt::format("{} takes the pool past its core size", own_step()); });
}

// Workers may leave as fast as they start, so the count alone does not make the call return.
void Monitor::count_prestart() {
  const auto core = std::max<std::int64_t>(terms_.largest_core, pool().setting(Setting::core));
  require(++self().deeds <= core, Property::worker_count, [&] {
    return fmt::format("{} starts {} workers in one prestart_all, for a core of {}", own_name(),
                       self().deeds, core);
  });
}

void Monitor::prestart_returned(int started, bool all) {
  // For want of a thread, the call may start a worker that it does not count, or run tasks.
  if (state_.run.lacked_a_thread || has_extension_) return;
  require(started == self().deeds, Property::call_results, [&] {
    return fmt::format("{} says that it has started {}, and has started {}", own_step(), started,
                       self().deeds);
  });
  const std::int64_t wanted = all ? pool().setting(Setting::core) : 1;
  require(started >= wanted || self().saw_no_room || !is_running(ctl()), Property::call_results,
          [&] { return fmt::format("{} stops short of the core size", own_step()); });
}

void Monitor::declined(TaskId id, bool task_stays) {
  require(task_stays || has_extension_, Property::call_results,
          [&] { return fmt::format("{} is refused, and its task is gone", own_step()); });
  if (const int task = task_with(id); task >= 0) state_.tasks[task].refusal = Refusal::thrown;
  task_refused();
}

void Monitor::batch_begins(const void* first_task, int count) {
  const int first = count == 0 ? 0 : index_of(first_task);
  context().submitting = -1;
  context().next_in_batch = static_cast<std::int8_t>(first);
  context().end_of_batch = static_cast<std::int8_t>(first + count);
}

Answer Monitor::as_answer(const void* task) const {
  const int index = index_of(task);
  return index < task_slots() ? scenario::number(index) : Answer::unstated;
}

void Monitor::batch_ends(const void* first_task, const Step& step, Answer answer) {
  const int count = step.numbers[0];
  const int first = count == 0 ? 0 : index_of(first_task);
  const std::span<const TaskNote> batch = std::span(state_.tasks).subspan(first, count);
  const auto pending = std::ranges::find_if(
      batch, [](const TaskNote& task) { return task.future == Promise::pending; });
  require(pending == batch.end(), Property::call_results, [&] {
    return fmt::format("{} ends, and leaves {} neither done nor cancelled",
                       scenario::name_of(step.action),
                       name_of(first + static_cast<int>(pending - batch.begin())));
  });

  const auto has_failed = [](const TaskNote& task) {
    return task.future == Promise::threw || task.future == Promise::abandoned;
  };
  const int winner = static_cast<int>(answer) - first;
  bool fits = answer != Answer::unstated && answer != Answer::cancelled;
  if (answer > Answer::unstated)
    fits = winner >= 0 && winner < count && batch[winner].future == Promise::returned;
  else if (answer == Answer::threw || answer == Answer::abandoned)
    fits = step.action == Action::invoke_any && std::ranges::all_of(batch, has_failed);
  fits &= (answer == Answer::refused) == (step.action == Action::invoke_any && count == 0);
  require(fits, Property::call_results, [&] {
    return fmt::format("{} gives {} to {}, which does not fit what became of its tasks",
                       scenario::name_of(step.action),
                       answer == Answer::unstated ? "wrong results"
                                                  : spell(by_kind(answer), step.action, scenario_),
                       own_name());
  });
}

void Monitor::close_returned(Answer answer) {
  const bool is_the_pools = !self().is_client || phase() != Phase::between_tasks;
  require((answer == Answer::refused) == is_the_pools, Property::call_results, [&] {
    return fmt::format("{} is {}refused, though that is {}a thread of the pool", own_step(),
                       is_the_pools ? "not " : "", is_the_pools ? "" : "not ");
  });
  self().ran_on_shutdown = false;
  if (answer == Answer::refused) note_refusal({Action::close});
  else shutdown_returned(Ctl::terminated);
}

void Monitor::probe_claims(bool holds, const char* promise) {
  require(holds, Property::assertions,
          [&] { return fmt::format("a probe refutes that {}", promise); });
}

void Monitor::misuse_ends(bool was_refused) {
  require(was_refused, Property::call_results, [&] {
    return fmt::format("{} is not refused with the exception that the manual names", own_step());
  });
}

} // namespace ctlpool::check
