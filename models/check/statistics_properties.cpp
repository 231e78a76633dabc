// statistics: exact at rest, and within bounds while threads move.

#include <algorithm>
#include <array>
#include <string_view>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

void Monitor::count_with(void (*count)(void*), const void* executor) {
  count_ = count;
  executor_ = executor;
}

Counts Monitor::look_at_counts(std::string* text) {
  Counts counts{.executor = executor_, .text = text};
  const MonitorState before = state_; // the look reads ctl, which must not count as this thread's
  control_->peek_at_counters(count_, &counts);
  state_ = before;
  return counts;
}

/// Each worker in the pool's list is in the count, or has left that and not yet ended. One that
/// replaces itself has left the list.
void Monitor::factory_runs() {
  int workers = worker_count_of(ctl());
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    if (in_pool(slot).is_worker && !in_pool(slot).is_counted && slot != control_->current_thread())
      ++workers;
  }
  state_.tally.most_largest =
      std::max(state_.tally.most_largest, static_cast<std::int16_t>(workers));
}

/// As a worker starts, which is when the largest size changes.
void Monitor::check_largest_size() {
  int workers = worker_count_of(ctl());
  for (int slot = 0; slot < engine::max_threads; ++slot) workers -= in_pool(slot).reservations;
  state_.tally.least_largest =
      std::max(state_.tally.least_largest, static_cast<std::int16_t>(workers));
  fail_on([this] { return wrong_largest_size(look_at_counts()); });
}

std::optional<Complaint> Monitor::wrong_largest_size(const Counts& counts) const {
  const Tally& tally = state_.tally;
  // A thread that stands in for a worker joins the list with no call of the factory.
  const bool has_limit = !state_.run.lacked_a_thread && !has_extension_;
  const bool is_low = counts.largest < tally.least_largest;
  if (!is_low && (counts.largest <= tally.most_largest || !has_limit)) return std::nullopt;
  return Complaint{Property::statistics,
                   fmt::format("largest_pool_size is {}, though the pool has {} {} at once",
                               counts.largest, is_low ? "had" : "never had more workers than",
                               is_low ? tally.least_largest : tally.most_largest)};
}

void Monitor::counter_rises(int change) {
  if (scenario_.tasks.empty() && !has_extension_) return; // a probe's
  state_.run.uncounted_tasks = static_cast<std::int8_t>(state_.run.uncounted_tasks - change);
}

/// The pool takes over the count of a worker that leaves, or fails to.
void Monitor::counter_goes() {
  if (!pool().is_watched() || state_.tally.tasks_begun == 0) return;
  const std::int64_t completed = look_at_counts().completed;
  state_.run.uncounted_tasks = static_cast<std::int8_t>(state_.tally.tasks_begun - completed);
}

std::optional<Complaint> Monitor::wrong_statistics() {
  if (!pool().is_watched()) return std::nullopt;
  std::string text;
  const Counts counts = look_at_counts(&text);
  const std::int64_t size = worker_count_of(ctl());
  const std::int64_t active = std::ranges::count_if(
      state_.pool.threads, [](const auto& thread) { return thread.phase != Phase::between_tasks; });
  const std::int64_t queued = std::ssize(pool().look().queued);
  const std::int64_t completed = state_.tally.tasks_begun - active;
  struct Row {
    std::string_view name;
    std::int64_t shown;
    std::int64_t right;
  };
  for (const Row& row :
       {Row{"pool_size", counts.size, size}, Row{"active_count", counts.active, active},
        Row{"queued_task_count", counts.queued, queued},
        Row{"completed_task_count", counts.completed, completed},
        Row{"task_count", counts.tasks, completed + active + queued}}) {
    if (row.shown != row.right)
      return Complaint{Property::statistics, fmt::format("at rest {} is {}, and should be {}",
                                                         row.name, row.shown, row.right)};
  }
  if (!is_extended_) return wrong_largest_size(counts);
  const std::string right =
      fmt::format("{}, {} thread{}, {} active, {} queued, {} completed", run_state_name(ctl()),
                  size, size == 1 ? "" : "s", active, queued, completed);
  if (text == right) return wrong_largest_size(counts);
  return Complaint{Property::statistics,
                   fmt::format("at rest to_string gives \"{}\" for \"{}\"", text, right)};
}

bool Monitor::fits_statistics(Action getter, int least, int answer) const {
  const int tasks = task_slots();
  const int workers = state_.run.lacked_a_thread ? engine::max_threads : state_.tally.most_largest;
  const int begun = state_.tally.tasks_begun;
  const auto is_up_to = [&](int most) { return answer >= least && answer <= most; };
  switch (getter) {
  case Action::completed_task_count: return is_up_to(begun);
  // A task may be counted twice, as it moves on while the counts are read one by one.
  case Action::task_count: return is_up_to(begun + workers + tasks);
  case Action::queue_size: return is_up_to(tasks);
  case Action::remaining_capacity:
    if (scenario_.pool.queue == scenario::QueueKind::synchronous) return answer == 0;
    if (const std::optional<int> capacity = scenario_.pool.capacity)
      return is_up_to(*capacity) && answer >= *capacity - tasks;
    return Answer{answer} == Answer::unbounded;
  default: return is_up_to(workers);
  }
}

} // namespace ctlpool::check
