#include <sys/time.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "program/runtime/deadlines.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;
namespace cached = ctlpool::engine::cached;

namespace {

constexpr std::int64_t second = 1'000'000'000;
/// Only time_point::max() and its like lie beyond this.
constexpr std::time_t end_of_time = 4'000'000'000;

/// Where a wait begins that no reading can time. At 0, the longest duration would not overflow.
constexpr std::int64_t untracked_start = 1;

/// How the thread's last wait on a condition ended, for the library's look at the clock.
enum class Lateness : std::uint8_t { in_time, late, either, ask_steady_clock, ask_system_clock };
thread_local Lateness last_wait = Lateness::in_time;

/// What the clock shows when the engine's starts: a second after the boot, in November 2023.
std::int64_t start_of(clockid_t clock) {
  constexpr std::int64_t first_date = 1'700'000'000 * second;
  constexpr std::int64_t leap_seconds = 37 * second;
  if (clock == CLOCK_TAI) return first_date + leap_seconds;
  return clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_ALARM ? first_date : second;
}

/// Then a reading says nothing about any other, and a deadline nothing about time that has passed.
bool may_be_set(clockid_t clock) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_ALARM || clock == CLOCK_TAI) &&
         ctlpool_clock_is_settable();
}

/// The others lag, or stand still during a sleep.
bool keeps_time(clockid_t clock) {
  return clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID &&
         clock != CLOCK_REALTIME_COARSE && clock != CLOCK_MONOTONIC_COARSE;
}

std::time_t rough_seconds(const timespec& time) { return ctlpool_time_constant_part(time.tv_sec); }

bool is_at_once(const timespec& deadline) {
  return rough_seconds(deadline) <= 0 &&
         ctlpool_time_constant_part(deadline.tv_nsec) <= untracked_start;
}

std::int64_t nanoseconds_in(const timespec& time) {
  const std::time_t seconds = rough_seconds(time);
  const std::time_t within = std::clamp(seconds, -end_of_time, end_of_time);
  return within != seconds ? within * second : time.tv_sec * second + time.tv_nsec;
}

/// What the engine's clock has reached when a wait until this time is over.
std::int64_t on_the_timeline(clockid_t clock, std::int64_t deadline) {
  return may_be_set(clock) ? 0 : deadline - start_of(clock);
}

timespec as_timespec(std::int64_t nanoseconds) {
  const std::time_t seconds = nanoseconds / second;
  return {seconds, nanoseconds - seconds * second};
}

void sleep_for(std::int64_t nanoseconds) {
  const std::int64_t start = ctlpool_sched_start_wait();
  const bool is_tracked = ctlpool_time_is_box(start);
  const std::int64_t deadline = is_tracked ? start + nanoseconds : 0;
  if (!is_tracked) ctlpool_time_add_uptime(nanoseconds);
  ctlpool_sched_end_wait(is_tracked);
  ctlpool_time_pass(deadline);
}

/// Linux has no clock 10. Negative ids come from calls that are not modelled.
bool is_a_clock(clockid_t clock) {
  return (clock >= CLOCK_REALTIME && clock <= CLOCK_BOOTTIME_ALARM) || clock == CLOCK_TAI;
}

int sleep_error(clockid_t clock, const timespec& time) {
  if (!is_a_clock(clock) || clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  if (clock == CLOCK_MONOTONIC_RAW || clock == CLOCK_REALTIME_COARSE ||
      clock == CLOCK_MONOTONIC_COARSE)
    return ENOTSUP;
  return is_valid_duration(time) ? 0 : EINVAL;
}

Lateness lateness_after_a_wake_up(clockid_t clock, const timespec& deadline) {
  if (is_at_once(deadline)) return Lateness::late;
  if (!ctlpool_time_is_box(deadline.tv_sec) || may_be_set(clock)) return Lateness::either;
  return clock == CLOCK_REALTIME ? Lateness::ask_system_clock : Lateness::ask_steady_clock;
}

} // namespace

namespace ctlpool::runtime {

std::int64_t read_clock(clockid_t clock) {
  if (!keeps_time(clock)) return ctlpool_time_unknown();
  return (may_be_set(clock) ? ctlpool_sched_read_settable_clock() : ctlpool_sched_read_clock()) +
         start_of(clock);
}

bool may_expire(const timespec* deadline) {
  if (deadline == nullptr || rough_seconds(*deadline) > end_of_time) return false;
  return ctlpool_times_out() || is_at_once(*deadline);
}

void time_out(clockid_t clock, const timespec& deadline) {
  const std::int64_t time = on_the_timeline(clock, nanoseconds_in(deadline));
  ctlpool_sched_end_wait(false);
  ctlpool_time_pass(time);
}

namespace {

/// Not null inside the wait of a condition_variable_any: the flag that ends it, or `no_flag`.
thread_local const void* any_wait = nullptr;
constexpr char no_flag = 0;

} // namespace

extern "C" void ctlpool_begin_any_wait(const void* flag) noexcept {
  any_wait = flag != nullptr ? flag : &no_flag;
}
extern "C" void ctlpool_end_any_wait() noexcept { any_wait = nullptr; }

bool wait_until(const void* condition, void* mutex, clockid_t clock, const timespec* deadline) {
  const bool is_timed = may_expire(deadline);
  const cached::WakeReason reason =
      any_wait == nullptr
          ? ctlpool_sched_wait(condition, mutex, is_timed, nullptr)
          : ctlpool_sched_wait_with_any_mutex(condition, mutex, is_timed,
                                              any_wait != &no_flag ? any_wait : nullptr);
  const bool timed_out = reason == cached::woken_by_time_out;
  if (timed_out) time_out(clock, *deadline);
  if (!is_timed) last_wait = Lateness::in_time;
  else last_wait = timed_out ? Lateness::late : lateness_after_a_wake_up(clock, *deadline);
  return !timed_out;
}

bool sleep_on(const std::uint32_t* address, std::uint32_t value, clockid_t clock,
              const timespec* deadline) {
  const bool was_woken = ctlpool_sched_sleep_on(address, sizeof value, value, may_expire(deadline));
  if (!was_woken) time_out(clock, *deadline);
  return was_woken;
}

} // namespace ctlpool::runtime

extern "C" {

// The pass puts these two in place of the clock in the library's wait_for and its like.
std::int64_t ctlpool_start_of_wait() {
  const std::int64_t start = ctlpool_times_out() ? ctlpool_sched_start_wait() : 0;
  return ctlpool_time_is_box(start) ? start + start_of(CLOCK_MONOTONIC) : untracked_start;
}
// A waiter that was notified may still get the mutex back after its deadline.
std::int64_t ctlpool_end_of_wait() {
  using Limits = std::numeric_limits<std::int64_t>;
  switch (std::exchange(last_wait, Lateness::in_time)) {
  case Lateness::in_time: return Limits::min();
  case Lateness::late: return Limits::max();
  case Lateness::either: return ctlpool_sched_choose(2) == 0 ? Limits::min() : Limits::max();
  case Lateness::ask_steady_clock:
    return ctlpool_sched_read_clock_after_wait() + start_of(CLOCK_MONOTONIC);
  default: return ctlpool_sched_read_clock_after_wait() + start_of(CLOCK_REALTIME);
  }
}

std::int64_t model_ctlpool_tracked_start() { return ctlpool_start_of_wait(); }
void model_ctlpool_waited_until(std::int64_t deadline) {
  const std::int64_t time = on_the_timeline(CLOCK_MONOTONIC, deadline);
  ctlpool_sched_end_wait(false);
  ctlpool_time_pass(time);
}
bool model_ctlpool_is_overdue(std::int64_t deadline) {
  return deadline <= ctlpool_sched_read_clock_after_wait() + start_of(CLOCK_MONOTONIC);
}

void ctlpool_make_deadline(timespec* time) noexcept {
  const std::int64_t start = ctlpool_start_of_wait();
  if (ctlpool_time_is_box(start) && may_expire(time))
    *time = as_timespec(start + std::max<std::int64_t>(nanoseconds_in(*time), 0));
}

int model_clock_gettime(clockid_t clock, timespec* time) {
  if (!is_a_clock(clock)) return fail_with(EINVAL);
  *time = {}; // or the reading that it is about to replace would count as held
  *time = as_timespec(read_clock(clock));
  return 0;
}
int model_timespec_get(timespec* time, int base) {
  return base == TIME_UTC ? model_clock_gettime(CLOCK_REALTIME, time) + base : 0;
}
int model_gettimeofday(timeval* time, void* /*zone*/) {
  *time = {};
  const std::int64_t microseconds = read_clock(CLOCK_REALTIME) / 1000;
  time->tv_sec = microseconds / 1'000'000;
  time->tv_usec = microseconds - time->tv_sec * 1'000'000;
  return 0;
}
std::time_t model_time(std::time_t* copy) {
  if (copy == nullptr) return read_clock(CLOCK_REALTIME) / second;
  *copy = 0;
  return *copy = read_clock(CLOCK_REALTIME) / second;
}
double model_difftime(std::time_t end, std::time_t start) {
  return static_cast<double>(end - start);
}

int model_clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* /*left*/) {
  if (const int error = sleep_error(clock, *time); error != 0) return error;
  const std::int64_t nanoseconds = nanoseconds_in(*time);
  if ((flags & TIMER_ABSTIME) == 0) {
    sleep_for(nanoseconds);
  } else {
    const std::int64_t deadline = on_the_timeline(clock, nanoseconds);
    ctlpool_sched_end_wait(true);
    ctlpool_time_pass(deadline);
  }
  return 0;
}
int model_nanosleep(const timespec* time, timespec* left) {
  const int error = model_clock_nanosleep(CLOCK_REALTIME, 0, time, left);
  return error == 0 ? 0 : fail_with(error);
}
int model_usleep(unsigned microseconds) {
  sleep_for(std::int64_t{microseconds} * 1000);
  return 0;
}
unsigned model_sleep(unsigned seconds) {
  sleep_for(seconds * second);
  return 0;
}
}
