// queue-order, block-policy and completions.

#include <algorithm>
#include <bitset>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

/// False also if the order is not known, as for equals that two threads handed over.
bool Monitor::comes_before(int task, int other) const {
  const TaskTerms& terms = terms_of(task);
  const TaskTerms& others = terms_of(other);
  int lead = terms.priority - others.priority;
  if (scenario_.pool.queue == scenario::QueueKind::delay) {
    // A timer whose lateness was once cut off can have caught up no further than this.
    constexpr int least_exact = scenario::max_runs * scenario::max_ticks - most_ticks_late;
    const int ticks = state_.tasks[task].ticks_left;
    const int other_ticks = state_.tasks[other].ticks_left;
    if (std::min(ticks, other_ticks) < least_exact) return false;
    lead = other_ticks - ticks;
  }
  if (lead != 0 || is_instance(task) || is_instance(other)) return lead > 0;
  return terms.script == others.script &&
         std::pair(terms.position, task) < std::pair(others.position, other);
}

/// Of two tasks that were both queued at the last survey, one that has left since did so while one
/// that is still there was waiting. That is a fault only if it left in order to run.
void Monitor::survey_queue() {
  if (scenario_.pool.queue < scenario::QueueKind::priority) return;
  const auto survey = [this] {
    std::bitset<scenario::max_tasks> is_queued;
    for (const TaskId id : pool().look().queued) {
      if (const int task = task_with(id); task >= 0) is_queued.set(task);
    }
    const int count = task_slots();
    for (int left = 0; left < count; ++left) {
      if (!state_.tasks[left].was_seen_queued || is_queued[left]) continue;
      for (int stays = 0; stays < count; ++stays) {
        if (state_.tasks[stays].was_seen_queued && is_queued[stays] && comes_before(stays, left))
          state_.tasks[left].jumped_the_queue = true;
      }
    }
    for (int task = 0; task < count; ++task) {
      TaskNote& note = state_.tasks[task];
      note.was_seen_queued = is_queued[task] && note.is_accepted;
      if (note.stage != Stage::settled || is_queued[task]) continue;
      note.is_accepted = note.jumped_the_queue = false;
      note.forget_time();
    }
  };
  control_->run_as_host(std::cref(survey));
}

void Monitor::block_begins() {
  if (scenario_.pool.block_timeout > 0) context().timing = context().submitting;
}

void Monitor::block_gives_up() {
  const int task = context().submitting;
  const bool timed_out = scenario_.pool.block_timeout && state_.tasks[task].ticks_left <= 0;
  require(!is_running(ctl()) || timed_out || state_.run.lacked_a_thread, Property::block_policy,
          [&] {
            return fmt::format("{} gives up on {}, with no shutdown and no time-out", own_name(),
                               name_of(task));
          });
}

std::optional<Complaint> Monitor::blocked_in_vain(const PoolView& view) const {
  const auto* const producer =
      std::ranges::find(state_.threads, Activity::rejecting, &ThreadNote::activity);
  if (scenario_.pool.policy != scenario::Policy::block || producer == state_.threads.end())
    return std::nullopt;
  std::string_view though;
  if (!is_running(ctl())) though = "the pool is shut down";
  else if (view.room > 0) though = "the queue has room";
  else if (std::ranges::any_of(state_.pool.threads, &PoolThreadNote::is_idle))
    though = "a worker is idle";
  else if (worker_count_of(ctl()) < view.max && !state_.run.lacked_a_thread)
    though = "the pool may start another worker";
  else return std::nullopt;
  const auto slot = static_cast<int>(producer - state_.threads.begin());
  return Complaint{Property::block_policy,
                   fmt::format("{} still waits for room for {}, though {}", thread_name(slot),
                               name_of(state_.contexts[slot].submitting), though)};
}

Monitor::Answer Monitor::took_completed(TaskId id) {
  const int task = task_with(id);
  require(task >= 0, Property::completions,
          [] { return std::string("the completion service gives a future of no task"); });
  if (task < 0) return Answer::unstated;
  note([&] { return fmt::format("takes the future of {}", name_of(task)); });
  TaskNote& note = state_.tasks[task];
  require(note.is_owed && note.future >= Promise::returned, Property::completions, [&] {
    return fmt::format("the completion service gives the future of {}, which {}", name_of(task),
                       note.is_owed ? "is not complete" : "was taken before, or was rejected");
  });
  note.is_owed = false;
  // The model keeps the answer for a while, where it would tell like tasks apart for nothing.
  const bool is_asked = find_step(scenario_, [](const Step& step) {
                          return step.action == scenario::Action::take_completed && step.stated;
                        }) != nullptr;
  return is_asked ? scenario::number(kind_of(task)) : Answer::unstated;
}

std::optional<Complaint> Monitor::missed_completion() const {
  const auto* const taker =
      std::ranges::find(state_.threads, Activity::taking_completed, &ThreadNote::activity);
  const auto* const done = std::ranges::find_if(state_.tasks, [](const TaskNote& note) {
    return note.is_owed && note.stage == Stage::settled;
  });
  if (taker == state_.threads.end() || done == state_.tasks.end()) return std::nullopt;
  return Complaint{Property::completions,
                   fmt::format("{} waits forever in `take_completed`, though {} is done",
                               thread_name(static_cast<int>(taker - state_.threads.begin())),
                               name_of(static_cast<int>(done - state_.tasks.begin())))};
}

} // namespace ctlpool::check
