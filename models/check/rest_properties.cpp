// What must hold when nothing moves. Of the properties that a hang breaks, the one that says most
// is reported.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "check/monitor.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {

std::optional<Complaint> Monitor::lost_future_wake_up() const {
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
    const bool runs_a_task = in_pool(slot).phase == Phase::in_task;
    if (!state_.threads[slot].is_client && !runs_a_task) continue;
    std::string waiter = runs_a_task ? fmt::format("{} (on {})", task_on(slot), thread_name(slot))
                                     : thread_name(slot);
    waiter += " waits forever";
    if (const scenario::Step* const step = current_steps_.at(slot))
      waiter += fmt::format(" in `{}`", spell(*step, scenario_));
    waiters.push_back(std::move(waiter));
  }
  return fmt::format("{}", fmt::join(waiters, "; "));
}

std::optional<Complaint> Monitor::complaint_at_rest(Rest rest) {
  if (auto complaint = unstopped_token()) return complaint;
  if (auto complaint = stranded_hand_off()) return complaint;
  if (auto complaint = pool().complaint_at_rest()) return complaint;
  if (auto complaint = lost_future_wake_up()) return complaint;
  if (std::string waiters = describe_waiters(); rest == Rest::final && !waiters.empty())
    return Complaint{Property::no_deadlock, std::move(waiters)};
  return pool().surplus_workers();
}

std::optional<Complaint> Monitor::find_hang(Rest rest) {
  std::optional<Complaint> complaint = complaint_at_rest(rest);
  if (complaint && traced_) tracer_.show_hang();
  return complaint;
}

std::optional<engine::Fault> Monitor::explain_hang() { return fault_for(find_hang(Rest::final)); }

Rest Monitor::at_rest() {
  const auto is_a_steps = [](const Sleeper& sleeper) { return sleeper.is_released != nullptr; };
  Rest rest = Rest::final;
  if (is_under_way(Activity::resting)) rest = Rest::awaited;
  else if (std::ranges::any_of(state_.sleepers, is_a_steps)) rest = Rest::timed;
  const auto find = [&] {
    std::optional<Complaint> complaint = find_hang(rest);
    return complaint ? complaint : wrong_statistics();
  };
  fail_on(std::cref(find));
  note([&] {
    const bool closes = rest == Rest::final && pool().is_watched();
    return std::string(closes ? "all is at rest: close()" : "all is at rest");
  });
  if (traced_) tracer_.note_is_call();
  return rest;
}

void Monitor::closed() {
  if (!pool().is_watched()) return;
  shutdown_returned(Ctl::terminated);
  fail_on([this] {
    std::optional<Complaint> complaint = pool().stranded_tasks();
    return complaint ? complaint : wrong_statistics();
  });
}

void Monitor::thread_group_goes(const void* group) {
  require(!pool().holds(group) || is_terminated(), Property::termination, [&] {
    return fmt::format("the pool is destroyed while it is {}", trace::describe(ctl()));
  });
}

void Monitor::destroyed() {
  for (int index = 0; index < task_slots(); ++index) {
    const TaskNote& note = state_.tasks[index];
    require(
        note.stage == Stage::unsubmitted || note.stage == Stage::settled, Property::task_fate,
        [&] { return fmt::format("the pool is gone, and {} has met no fate", name_of(index)); });
    require(note.future != Promise::pending && note.future != Promise::completing,
            Property::future_completes, [&] {
              return fmt::format("the pool is gone, and the future of {} is not complete",
                                 name_of(index));
            });
  }
  require(state_.run.errors_owed == 0, Property::hooks, [] {
    return std::string("an exception of a task, a hook or the factory never reaches the "
                       "uncaught-exception handler");
  });
  check_never(/*is_final=*/true);
}

} // namespace ctlpool::check
