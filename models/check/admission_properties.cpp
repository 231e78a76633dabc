// admission: the pool starts a worker, queues a task or rejects one only when it may. And the part
// of pool-size by which a larger core starts workers for the tasks that are waiting.
//
// The count and the queue are never read at one moment. So each rule asks what the thread itself
// has seen of them, under any setting that has held since. After a shutdown any task may be
// rejected, and a new worker is good only for the queue.

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "check/monitor.hpp"

namespace ctlpool::check {

using ErrandKind = Errand::Kind;

void Monitor::on_shutdown() {
  for (ThreadNote& thread : state_.threads) {
    Errand& errand = thread.errand;
    if (errand.kind == ErrandKind::overtaken || errand.kind == ErrandKind::none) continue;
    const bool has_task =
        errand.kind == ErrandKind::handing_over && !errand.has_queued && !errand.tried_a_worker;
    errand = {.kind = has_task && pool().has_library_queue() ? ErrandKind::overtaken
                                                             : ErrandKind::none};
  }
}

void Monitor::begin_hand_over() {
  if (!is_running(ctl())) {
    self().errand = {.kind = ErrandKind::overtaken};
    return;
  }
  // The offers to a user's queue are not seen, nor are those of timers.
  const bool may_be_refused = !pool().has_library_queue();
  self().errand = {.kind = ErrandKind::handing_over,
                   .was_refused = may_be_refused,
                   .has_queued = scenario_.pool.queue == scenario::QueueKind::delay,
                   .may_grow = may_be_refused};
}

void Monitor::end_errand() {
  require(std::exchange(self().errand, {}).workers_owed == 0, Property::pool_size, [&] {
    return fmt::format("{} raises the core size, and starts too few workers for the queued tasks",
                       own_name());
  });
}

void Monitor::weigh_errand(Ctl seen) {
  Errand& errand = self().errand;
  const int count = worker_count_of(seen);
  const bool core_is_full = count >= pool().setting(Setting::core);
  errand.is_deciding = errand.kind != ErrandKind::none && is_running(seen);
  errand.core_was_larger = false;
  errand.saw_work &= seen < Ctl::stop;
  errand.must_roll_back = in_pool(control_->current_thread()).reservations > 0 &&
                          (seen >= Ctl::stop || errand.kind == ErrandKind::overtaken);
  switch (errand.kind) {
  case ErrandKind::none:
  case ErrandKind::overtaken: break;
  case ErrandKind::handing_over:
    errand.may_reject |= errand.was_refused && count >= pool().setting(Setting::max);
    if (errand.has_queued) errand.may_grow |= count == 0;
    else if (!errand.was_refused) errand.may_queue |= core_is_full;
    break;
  case ErrandKind::leaving:
    errand.may_grow |= (!core_is_full && pool().setting(Setting::core_may_time_out) == 0) ||
                       (count == 0 && !pool().has_library_queue());
    errand.saw_no_worker = count == 0 && !errand.may_grow;
    break;
  case ErrandKind::raising_core:
    if (core_is_full) errand.workers_owed = 0;
  }
}

void Monitor::on_size_seen(std::size_t size) {
  Errand& errand = self().errand;
  // An idle worker goes on to take that work.
  errand.saw_work = size > 0 && run_state_of(ctl()) == Ctl::shutdown &&
                    !in_pool(control_->current_thread()).is_idle();
  if (errand.kind == ErrandKind::leaving) errand.may_grow |= errand.saw_no_worker && size > 0;
  if (errand.kind != ErrandKind::raising_core) return;
  errand.may_grow = size > 0;
  if (size < errand.workers_owed) errand.workers_owed = static_cast<std::uint8_t>(size);
}

void Monitor::on_offer(bool accepted) {
  Errand& errand = self().errand;
  if (accepted && errand.kind == ErrandKind::overtaken) errand = {};
  if (errand.kind != ErrandKind::handing_over || !pool().has_library_queue()) return;
  require(errand.may_queue || errand.has_queued || errand.tried_a_worker, Property::admission, [&] {
    return fmt::format("{} offers {} to the queue, though the pool is below its core size",
                       own_name(), name_of(context().submitting));
  });
  errand = {.kind = ErrandKind::handing_over,
            .was_refused = !accepted,
            .has_queued = accepted,
            .may_grow = !accepted};
}

void Monitor::on_count_rise(Ctl to) {
  Errand& errand = self().errand;
  const int count = worker_count_of(to);
  if (self().activity == Activity::prestarting) check_prestart(count);
  if (!is_running(to)) {
    const bool is_for_the_queue = errand.saw_work || !pool().has_library_queue();
    require(is_for_the_queue && errand.kind != ErrandKind::overtaken, Property::admission, [&] {
      return fmt::format("{} makes room for a worker after the shutdown, and not for a queued task",
                         own_name());
    });
  } else if (errand.kind == ErrandKind::handing_over) {
    const bool is_core = count <= pool().setting(Setting::core) || errand.core_was_larger;
    // After a rollback it must serve the tasks of those who counted on that worker.
    require(is_core || errand.may_grow || errand.tried_a_worker, Property::admission, [&] {
      return fmt::format("{} starts worker number {} for {}, past the core size, though the queue "
                         "has not refused it",
                         own_name(), count, name_of(context().submitting));
    });
  } else if (errand.kind != ErrandKind::none) {
    require(errand.may_grow, Property::admission, [&] {
      return fmt::format("{} starts a worker that neither the core size nor a queued task needs",
                         own_name());
    });
    errand.may_grow = !pool().has_library_queue();
    if (errand.workers_owed > 0) --errand.workers_owed;
  }
  errand.is_deciding = errand.core_was_larger = errand.saw_work = false;
}

void Monitor::judge_start() {
  Errand& errand = self().errand;
  require(!errand.must_roll_back, Property::admission, [&] {
    return fmt::format("{} starts a worker, though it has seen the shutdown", own_name());
  });
  if (errand.kind == ErrandKind::overtaken) errand = {};
  errand.tried_a_worker = errand.kind == ErrandKind::handing_over;
}

void Monitor::on_rollback() {
  Errand& errand = self().errand;
  if (errand.kind != ErrandKind::handing_over) {
    errand = {};
    return;
  }
  errand.may_reject |= errand.was_refused || errand.has_queued;
  errand.tried_a_worker = true;
}

void Monitor::on_worker_leave(bool was_killed) {
  self().errand = {.kind =
                       was_killed || !is_running(ctl()) ? ErrandKind::none : ErrandKind::leaving};
}

void Monitor::task_refused() {
  const Errand errand = std::exchange(self().errand, {});
  require(errand.kind != ErrandKind::handing_over || errand.may_reject, Property::admission, [&] {
    return fmt::format("{} is rejected by a running pool, though {}", name_of(context().submitting),
                       errand.was_refused ? "that may start another worker"
                                          : "the queue has not refused it");
  });
}

void Monitor::on_setting(Setting which, std::int64_t before) {
  const std::int64_t growth = pool().setting(which) - before;
  const bool keeps_more = which == Setting::core ? growth > 0 : growth < 0;
  for (ThreadNote& thread : state_.threads) {
    Errand& errand = thread.errand;
    if (which == Setting::core) errand.workers_owed = 0; // the new setter answers for them
    if (!errand.is_deciding) continue;
    if (errand.kind == ErrandKind::leaving && keeps_more &&
        (which == Setting::core || which == Setting::core_may_time_out))
      errand.may_grow = true;
    if (errand.kind != ErrandKind::handing_over || growth >= 0) continue;
    if (which == Setting::core && !errand.has_queued && !errand.may_grow)
      errand.may_queue = errand.core_was_larger = true;
    if (which == Setting::max) errand.may_reject |= errand.was_refused;
  }
  const bool is_a_step = (self().is_client || phase() == Phase::in_task) &&
                         self().activity != Activity::rejecting &&
                         self().errand.kind == ErrandKind::none && is_running(ctl());
  if (which != Setting::core || growth <= 0 || !is_a_step) return;
  self().errand = {.kind = ErrandKind::raising_core,
                   .may_grow = !pool().has_library_queue(),
                   .workers_owed =
                       static_cast<std::uint8_t>(std::min<std::int64_t>(growth, state_.line.size))};
}

} // namespace ctlpool::check
