// What must hold when nothing moves. Of the properties that a hang breaks, the one that says most
// is reported.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/monitor.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {

std::optional<Monitor::Complaint> Monitor::stranded_tasks() {
  const PoolView view = look_at_pool();
  if (view.queue_is_corrupt)
    return Complaint{Property::no_crash, "the queue is corrupt: its tasks cannot be listed"};
  const std::vector<TaskId>& queued = view.queued;
  if (queued.empty()) return std::nullopt;
  bool one_is_busy = false;
  bool one_is_idle = false;
  for (const ThreadNote& thread : state_.threads) {
    one_is_busy |= thread.phase != Phase::between_tasks;
    one_is_idle |= thread.is_counted && thread.phase == Phase::between_tasks;
  }
  if (one_is_busy && !one_is_idle) return std::nullopt;
  return Complaint{Property::no_stranded_task,
                   fmt::format("{} {} still queued, but {}", fmt::join(names_of(queued), ", "),
                               queued.size() == 1 ? "was accepted and is" : "were accepted and are",
                               one_is_idle ? "an idle worker sleeps on" : "no worker is left")};
}

std::optional<Monitor::Complaint> Monitor::lost_future_wake_up() const {
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    if (state_.threads[slot].activity != Activity::getting) continue;
    const int task = state_.contexts[slot].target;
    const TaskNote& note = state_.tasks[task];
    if (note.future == Promise::pending && note.stage != Stage::settled) continue;
    return Complaint{
        Property::future_completes,
        fmt::format("{} waits forever for {}, whose future {}", thread_name(slot), name_of(task),
                    note.future == Promise::pending ? "never completes" : "is complete")};
  }
  return std::nullopt;
}

std::string Monitor::describe_waiters() const {
  std::vector<std::string> waiters;
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    const ThreadNote& thread = state_.threads[slot];
    if (thread.role != Role::client && thread.phase != Phase::in_task) continue;
    std::string waiter =
        thread.phase == Phase::in_task
            ? fmt::format("{} (on {})", name_of(state_.contexts[slot].running), thread_name(slot))
            : thread_name(slot);
    waiter += " waits forever";
    if (const scenario::Step* const step = current_steps_.at(slot))
      waiter += fmt::format(" in `{}`", spell(*step, scenario_));
    waiters.push_back(std::move(waiter));
  }
  return fmt::format("{}", fmt::join(waiters, "; "));
}

std::optional<Monitor::Complaint> Monitor::complaint_at_rest() {
  const PoolNote& pool = state_.pool;
  bool a_task_runs = false;
  bool a_client_waits = false;
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    const ThreadNote& thread = state_.threads[slot];
    a_client_waits |= thread.role == Role::client;
    if (thread.phase != Phase::in_task) continue;
    a_task_runs = true;
    if (pool.stop_has_returned && !thread.saw_interrupt)
      return Complaint{Property::interrupts,
                       fmt::format("{} still waits after shutdown_now, and is never interrupted",
                                   name_of(state_.contexts[slot].running))};
  }
  if (auto complaint = stranded_tasks()) return complaint;
  if (pool.ctl >= Ctl::shutdown && pool.ctl != Ctl::terminated && !a_task_runs)
    return Complaint{Property::termination,
                     fmt::format("no task is left, but the pool stays {} and never terminates",
                                 trace::describe(pool.ctl))};
  if (auto complaint = lost_future_wake_up()) return complaint;
  if (a_task_runs || a_client_waits) return Complaint{Property::no_deadlock, describe_waiters()};
  return std::nullopt;
}

std::optional<Monitor::Complaint> Monitor::find_hang() {
  std::optional<Complaint> complaint = complaint_at_rest();
  if (complaint && traced_) tracer_.show_hang();
  return complaint;
}

std::optional<engine::Fault> Monitor::explain_hang() {
  std::optional<Complaint> complaint = find_hang();
  if (!complaint) return std::nullopt;
  return engine::Fault{.kind = engine::FaultKind::observed,
                       .code = static_cast<int>(complaint->property),
                       .message = std::move(complaint->message)};
}

void Monitor::at_rest() {
  fail_on([this] { return find_hang(); });
  note([] { return std::string("all is at rest: close()"); });
  if (traced_) tracer_.note_is_call();
}

void Monitor::closed() {
  shutdown_returned(Ctl::terminated);
  fail_on([this] { return stranded_tasks(); });
}

void Monitor::destroyed() {
  for (std::size_t index = 0; index < scenario_.tasks.size(); ++index) {
    const TaskNote& note = state_.tasks[index];
    const std::string& name = scenario_.tasks[index].name;
    require(note.stage == Stage::unsubmitted || note.stage == Stage::settled, Property::task_fate,
            [&] { return fmt::format("the pool is gone, and {} has met no fate", name); });
    require(note.future != Promise::pending && note.future != Promise::completing,
            Property::future_completes, [&] {
              return fmt::format("the pool is gone, and the future of {} is not complete", name);
            });
  }
}

} // namespace ctlpool::check
