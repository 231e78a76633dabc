// pool-size: idle workers wait as the settings say, and workers leave and are replaced for a cause.
//
// A worker acts on what it has read, which may have changed since. So each rule asks what the
// worker itself has seen of ctl and the queue.

#include <algorithm>

#include <fmt/format.h>

#include "check/pool/pool_observer.hpp"
#include "ctlpool/duration.hpp"

namespace ctlpool::check {

void PoolMonitor::take_begins(std::int64_t timeout_nanos) {
  PoolThreadNote& thread = self();
  thread.take = Take::begun;
  thread.may_time_out = timeout_nanos != forever.count();
  if (!thread.is_idle()) return;
  require_alive();
  const std::int64_t keep_alive = setting(Setting::keep_alive);
  thread.outwaits_keep_alive = timeout_nanos > keep_alive;
  // A class that a user has derived from the queue may have changed the time-out, or read ctl.
  if (!thread.settings_moved && ctl() < Ctl::stop && has_library_queue()) {
    observer_.require(!thread.outwaits_keep_alive || lingering() <= bounds().floor,
                      Property::pool_size, [&] { return describe_lingering(); });
    observer_.require(thread.idleness != Idleness::overdue, Property::pool_size, [&] {
      return fmt::format("{} has timed out and is not needed, but it waits again",
                         observer_.own_name());
    });
    observer_.require(timeout_nanos >= keep_alive, Property::pool_size, [&] {
      return fmt::format("{} waits for less than the keep-alive time", observer_.own_name());
    });
  }
  thread.forget_idleness();
}

void PoolMonitor::taker_waits() {
  for (PoolMonitor& pool : PoolObserver::active().pools()) {
    if (pool.self().take == Take::begun) pool.self().take = Take::waiting;
  }
}

void PoolMonitor::take_ends(bool timed_out) {
  PoolThreadNote& thread = self();
  if (timed_out && thread.may_time_out && thread.is_idle() && ctl() < Ctl::stop)
    thread.idleness = Idleness::timed_out;
  thread.take = Take::none;
  thread.may_time_out = thread.outwaits_keep_alive = false;
}

void PoolMonitor::size_seen(std::size_t size) {
  if (PoolThreadNote& thread = self(); thread.is_idle() && ctl() < Ctl::stop) {
    if (size == 0 && !is_running(ctl())) thread.idleness = Idleness::drained;
    if (size > 0 && thread.idleness == Idleness::overdue) thread.idleness = Idleness::timed_out;
  }
  observer_.on_size_seen(size);
}

void PoolMonitor::weigh_own_place(Ctl seen) {
  PoolThreadNote& thread = self();
  const int count = worker_count_of(seen);
  if (count >= setting(Setting::max)) thread.owes_replacement = false;
  thread.is_deciding = (thread.is_idle() || thread.owes_replacement) && seen < Ctl::stop;
  thread.settings_moved = false;
  if (thread.idleness == Idleness::timed_out || thread.idleness == Idleness::overdue)
    thread.idleness = count > bounds().floor ? Idleness::overdue : Idleness::timed_out;
}

// A worker that is deciding may go by the old value or the new.
void PoolMonitor::follow_setting(Setting which, std::int64_t before) {
  const bool is_lower = setting(which) < before;
  const bool keeps_more =
      (which == Setting::core && !is_lower) || (which == Setting::core_may_time_out && is_lower);
  for (PoolThreadNote& thread : notes_.threads) {
    if (which == Setting::keep_alive && is_lower && thread.is_idle() && thread.take != Take::none)
      thread.outwaits_keep_alive = true;
    if (!thread.is_deciding) continue;
    if (which == Setting::max && is_lower) thread.owes_replacement = false;
    else if (!keeps_more) thread.settings_moved = thread.is_counted;
    else if (thread.idleness == Idleness::overdue) thread.idleness = Idleness::timed_out;
    thread.is_deciding = thread.is_counted || thread.owes_replacement;
  }
}

// What no longer decides anything would only tell like states apart.
void PoolMonitor::follow_run_state() {
  for (PoolThreadNote& thread : notes_.threads) {
    thread.owes_replacement = false;
    if (ctl() >= Ctl::stop || !thread.is_counted) thread.forget_idleness();
  }
  observer_.on_shutdown();
}

void PoolMonitor::worker_leaves(Ctl to) {
  PoolThreadNote& thread = self();
  const bool is_too_many = worker_count_of(to) >= setting(Setting::max) || thread.settings_moved;
  const bool has_cause =
      thread.was_killed || to >= Ctl::stop || is_too_many || thread.idleness != Idleness::none;
  observer_.require(has_cause || !notes_.facts.has_library_queue, Property::pool_size, [&] {
    return fmt::format("{} leaves without a cause: it has not timed out, the pool is not above its "
                       "maximum, and {}",
                       observer_.own_name(),
                       is_running(to) ? "there is no shutdown" : "it has not seen the queue empty");
  });
  thread.owes_replacement = thread.was_killed && is_running(to);
  thread.forget_idleness();
  observer_.on_worker_leave(thread.was_killed);
}

void PoolMonitor::require_alive() {
  observer_.require(!self().was_killed, Property::pool_size, [&] {
    return fmt::format("an exception has killed {}, but it goes on to another task",
                       observer_.own_name());
  });
}

void PoolMonitor::require_replacement() {
  observer_.require(!self().owes_replacement, Property::pool_size, [&] {
    return fmt::format("an exception has killed {}, and it ends without being replaced",
                       observer_.own_name());
  });
}

std::int64_t PoolMonitor::lingering() const {
  if (setting(Setting::keep_alive) == forever.count()) return 0;
  return std::ranges::count_if(
      notes_.threads, [](const PoolThreadNote& thread) { return thread.outwaits_keep_alive; });
}

std::string PoolMonitor::describe_lingering() const {
  const std::int64_t count = lingering();
  return fmt::format("{} idle {} not leave after the keep-alive time, but the pool should keep {}",
                     count, count == 1 ? "worker will" : "workers will", bounds().floor);
}

// A worker that is busy may hold the count above a limit, so only the idle ones are counted.
std::optional<Complaint> PoolMonitor::surplus_workers() const {
  if (!is_watched() || !is_running(ctl())) return std::nullopt;
  const std::int64_t idle = std::ranges::count_if(notes_.threads, &PoolThreadNote::is_idle);
  if (idle > setting(Setting::max))
    return Complaint{Property::pool_size,
                     fmt::format("{} workers stay idle in a pool whose maximum is {}", idle,
                                 setting(Setting::max))};
  if (lingering() > bounds().floor) return Complaint{Property::pool_size, describe_lingering()};
  return std::nullopt;
}

} // namespace ctlpool::check
