// What must hold of a pool when nothing moves.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/pool/pool_observer.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {

std::optional<Complaint> PoolMonitor::uninterrupted_task() const {
  if (!notes_.pool.stop_has_returned) return std::nullopt;
  for (int slot = 0; slot < engine::max_threads; ++slot) {
    if (thread(slot).phase == Phase::in_task && !thread(slot).saw_interrupt)
      return Complaint{Property::interrupts,
                       fmt::format("{} still waits after shutdown_now, and is never interrupted",
                                   observer_.task_on(slot))};
  }
  return std::nullopt;
}

std::optional<Complaint> PoolMonitor::stranded_tasks() const {
  const PoolView view = look();
  if (view.queue_is_corrupt)
    return Complaint{Property::no_crash, "the queue is corrupt: its tasks cannot be listed"};
  const std::vector<TaskId>& queued = view.queued;
  if (queued.empty()) return std::nullopt;
  const bool one_is_busy = std::ranges::any_of(notes_.threads, [](const PoolThreadNote& thread) {
    return thread.phase != Phase::between_tasks;
  });
  const bool one_is_idle = std::ranges::any_of(notes_.threads, &PoolThreadNote::is_idle);
  if (one_is_busy && !one_is_idle) return std::nullopt;
  return Complaint{Property::no_stranded_task,
                   fmt::format("{} {} still queued, but {}",
                               fmt::join(observer_.names_of(queued), ", "),
                               queued.size() == 1 ? "was accepted and is" : "were accepted and are",
                               one_is_idle ? "an idle worker sleeps on" : "no worker is left")};
}

std::optional<Complaint> PoolMonitor::stalled_termination() const {
  if (is_running(ctl()) || ctl() == Ctl::terminated ||
      std::ranges::count(notes_.threads, Phase::in_task, &PoolThreadNote::phase) > 0)
    return std::nullopt;
  return Complaint{Property::termination,
                   fmt::format("no task is left, but the pool stays {} and never terminates",
                               trace::describe(ctl()))};
}

std::optional<Complaint> PoolMonitor::complaint_at_rest() const {
  if (auto complaint = uninterrupted_task()) return complaint;
  if (auto complaint = stranded_tasks()) return complaint;
  return stalled_termination();
}

} // namespace ctlpool::check
