// The tasks of an open scenario. Each that is made of a kind has a slot after those of the
// scenario's own names, and gives it up once nothing can ask about it. So states come back.

#include <algorithm>
#include <bitset>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

int Monitor::place_for_latest(const scenario::Script& menu, const Step& step) const {
  std::bitset<scenario::max_tasks> is_kept;
  for (const Step& call : menu.steps) {
    if (uses_a_handle(call.action) && scenario_.tasks[call.argument].is_open)
      is_kept.set(call.argument);
  }
  if (!names_a_task(step.action) || !is_kept[step.argument]) return -1;
  return static_cast<int>((is_kept >> step.argument).count()) - 1;
}

const void* Monitor::address_of_task(int task) const {
  return is_instance(task) ? state_.instances.addresses.at(task) : task_addresses_.at(task);
}

std::string Monitor::name_of(int task) const {
  const std::string& name = scenario_.tasks[kind_of(task)].name;
  return is_instance(task) && traced_ ? fmt::format("{}#{}", name, ordinals_.at(task)) : name;
}

Monitor::Answer Monitor::by_kind(Answer answer) const {
  return answer > Answer::unstated ? scenario::number(kind_of(static_cast<int>(answer))) : answer;
}

/// Which slots these are makes no difference to a state.
int Monitor::first_of_free_slots(int count) const {
  const engine::UnreportedUses only_a_name;
  std::bitset<scenario::max_tasks> is_in_a_call; // which may outlast the task that it hands over
  const auto mark = [&](int task) {
    if (task >= 0) is_in_a_call.set(task);
  };
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    const ThreadContext& thread = state_.contexts[slot];
    mark(thread.submitting);
    // A periodic task passes itself on to its next run before its worker is done with it.
    mark(thread.timing);
    if (in_pool(slot).phase != Phase::between_tasks) mark(thread.offered);
  }
  for (int task = 0; task < task_slots(); ++task) {
    if (state_.tasks[task].stage == Stage::running) mark(state_.outer_submissions.at(task));
  }
  int in_a_row = 0;
  for (int task = static_cast<int>(scenario_.tasks.size()); task < task_slots(); ++task) {
    const bool is_free = state_.instances.holds[task] == 0 && !is_in_a_call[task] &&
                         !state_.tasks[task].is_unfinished();
    in_a_row = is_free ? in_a_row + 1 : 0;
    if (in_a_row == count) return task + 1 - count;
  }
  return -1;
}

void Monitor::name_instance(const void* task, const void* kind, int to_come) {
  count_task();
  std::int8_t& next = state_.instances.next_in_batch;
  const int slot = next > 0 ? next : first_of_free_slots(1 + to_come);
  if (slot < 0)
    control_->give_up("the limit of 32 tasks and kinds at one time; use a smaller capacity");
  next = static_cast<std::int8_t>(to_come > 0 ? slot + 1 : 0);
  state_.tasks.at(slot) = {};
  state_.ids.at(slot) = TaskId::none;
  state_.instances.addresses.at(slot) = task;
  state_.instances.kinds.at(slot) = static_cast<std::uint8_t>(index_of(kind));
  state_.instances.holds.at(slot) = 1;
  control_->name_subject(slot, task);
  if (traced_) ordinals_.at(slot) = ++ordinals_.at(index_of(kind));
}

void Monitor::hold(const void* task) {
  if (!is_open_ || task == nullptr) return;
  if (const int slot = index_of(task); is_instance(slot)) ++state_.instances.holds.at(slot);
}

void Monitor::let_go(const void* task) {
  if (!is_open_ || task == nullptr) return;
  const int slot = index_of(task);
  if (is_instance(slot) && --state_.instances.holds.at(slot) == 0) control_->free_subject(task);
}

} // namespace ctlpool::check
