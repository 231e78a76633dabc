#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "engine/cached/abi/program_abi.hpp"
#include "engine/cached/abi/shim.hpp"
#include "program/host.hpp"
#include "program/pool/threads.hpp"

// The locks, conditions and deadlines of the model's shim.
namespace ctlpool::program {

template <bool Recursive> class Mutex : public engine::cached::CachedShim::BasicMutex<Recursive> {
public:
  /// The read races with an end of the mutex that is not ordered after it.
  void unlock() {
    ctlpool_read_maybe_unused(this, 1, true);
    ctlpool_sched_unlock(this);
  }
};

/// The program may do anything with a deadline of its own, so that follows from a reading of the
/// clock. The executor only waits for one. So while nothing holds a reading that could tell when
/// the wait began, it gets `some_time`, which may come at any moment.
struct Deadlines {
  using Deadline = std::chrono::steady_clock::time_point;

  static constexpr Deadline never = Deadline::max();
  static constexpr Deadline some_time = never - std::chrono::nanoseconds(1);

  // Both are inlined, so that a program that reads no clock is not made to follow times.
  [[gnu::always_inline]] static Deadline deadline_after(Duration time, Caller caller = {}) {
    if (time == forever) return never;
    if (time.count() <= 0) return Deadline::min();
    if (!caller.is_executor) return later(Deadline::clock::now(), time);
    const std::int64_t start = ctlpool_tracked_start();
    return ctlpool_time_is_box(start) ? later(Deadline(std::chrono::nanoseconds(start)), time)
                                      : some_time;
  }

  [[gnu::always_inline]] static bool has_passed(Deadline deadline, Caller caller = {}) {
    if (is(deadline, never)) return false;
    if (is(deadline, Deadline::min())) return true;
    if (is(deadline, some_time)) return ctlpool_times_out() && ctlpool_sched_choose(2) == 1;
    return caller.is_executor ? ctlpool_is_overdue(nanos_of(deadline))
                              : deadline <= Deadline::clock::now();
  }

  static std::int64_t nanos_of(Deadline time) { return time.time_since_epoch().count(); }

  /// Without a comparison of readings.
  static bool is(Deadline deadline, Deadline constant) {
    return ctlpool_time_constant_part(nanos_of(deadline)) == nanos_of(constant);
  }

private:
  static Deadline later(Deadline start, Duration time) {
    constexpr std::chrono::years longer_than_any_run{120};
    return time < longer_than_any_run ? start + time : never;
  }
};

/// As with the native one, no wake-up is spurious, and a notification without the waiters' mutex is
/// a data race.
class Condition {
  using Deadline = Deadlines::Deadline;

public:
  template <class M> Wake wait(std::unique_lock<M>& lock, Deadline deadline) {
    if (Deadlines::is(deadline, Deadline::min()))
      return Thread::current().is_interrupted() ? Wake::interrupted : Wake::timed_out;
    constexpr bool is_ours = std::is_same_v<M, Mutex<false>> || std::is_same_v<M, Mutex<true>>;
    has_other_mutex_ = has_other_mutex_ || !is_ours;
    Wake wake{};
    if constexpr (is_ours) {
      wake = park(lock.mutex(), deadline);
    } else {
      inner_.lock();
      lock.unlock();
      wake = park(&inner_, deadline);
      inner_.unlock();
      lock.lock();
    }
    // A waiter that nobody has notified takes itself off the list.
    if (wake != Wake::notified) ctlpool_write(&has_other_mutex_, 1);
    return wake;
  }

  void notify_one() { notify(false); }
  void notify_all() { notify(true); }

private:
  Wake park(void* mutex, Deadline deadline) {
    const bool is_timed = !Deadlines::is(deadline, Deadlines::never) && ctlpool_times_out();
    const auto reason = ctlpool_sched_park(this, mutex, is_timed, Thread::current_flag());
    if (reason == engine::cached::woken_by_notify) return Wake::notified;
    if (reason == engine::cached::woken_by_flag) return Wake::interrupted;
    if (!Deadlines::is(deadline, Deadlines::some_time))
      ctlpool_waited_until(Deadlines::nanos_of(deadline));
    return Wake::timed_out;
  }

  void notify(bool all) {
    if (!has_other_mutex_) return ctlpool_sched_notify(this, all);
    const std::lock_guard lock(inner_);
    ctlpool_sched_notify(this, all);
  }

  bool has_other_mutex_ = false; // than the shim's, which the engine cannot wait with
  Mutex<false> inner_;
};

} // namespace ctlpool::program
