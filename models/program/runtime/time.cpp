#include <sys/time.h>

#include <limits>
#include <utility>

#include "program/runtime/deadlines.hpp"
#include "program/runtime/runtime.hpp"

using namespace ctlpool::runtime;
namespace cached = ctlpool::engine::cached;

namespace {

/// Only time_point::max() and its like lie beyond this.
constexpr std::time_t end_of_time = 4'000'000'000;

std::uint64_t the_clock = 0;

/// What the clock would show after the thread's last wait on a condition.
enum class Lateness : std::uint8_t { in_time, either, late };
thread_local Lateness last_wait = Lateness::in_time;

bool is_at_once(const timespec& deadline) { return deadline.tv_sec <= 0 && deadline.tv_nsec <= 0; }

std::time_t seconds_now() {
  const auto era = static_cast<std::int64_t>(ctlpool_sched_read_clock(&the_clock));
  return cached::first_second + era * cached::era_seconds;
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

} // namespace

namespace ctlpool::runtime {

bool may_expire(const timespec* deadline) {
  if (deadline == nullptr || deadline->tv_sec > end_of_time) return false;
  return is_at_once(*deadline) || ctlpool_times_out();
}

void pass_time() { ctlpool_sched_pass_time(&the_clock); }

bool wait_until(const void* condition, void* mutex, const timespec* deadline) {
  const bool is_timed = may_expire(deadline);
  const bool timed_out =
      ctlpool_sched_wait(condition, mutex, is_timed, nullptr) == cached::woken_by_time_out;
  if (timed_out) pass_time();
  if (!is_timed) last_wait = Lateness::in_time;
  else last_wait = timed_out || is_at_once(*deadline) ? Lateness::late : Lateness::either;
  return !timed_out;
}

bool sleep_on(const std::uint32_t* address, std::uint32_t value, const timespec* deadline) {
  const bool was_woken = ctlpool_sched_sleep_on(address, sizeof value, value, may_expire(deadline));
  if (!was_woken) pass_time();
  return was_woken;
}

} // namespace ctlpool::runtime

extern "C" {

// The pass puts these two in place of the clock in the library's wait_for and its like.
std::int64_t ctlpool_start_of_wait() { return 0; }
std::int64_t ctlpool_end_of_wait() {
  using Limits = std::numeric_limits<std::int64_t>;
  const Lateness lateness = std::exchange(last_wait, Lateness::in_time);
  if (lateness != Lateness::either)
    return lateness == Lateness::late ? Limits::max() : Limits::min();
  // A waiter that was notified may still get the mutex back after its deadline.
  if (ctlpool_sched_choose(2) == 0) return Limits::min();
  pass_time();
  return Limits::max();
}

int model_clock_gettime(clockid_t clock, timespec* time) {
  if (!is_a_clock(clock)) return fail_with(EINVAL);
  *time = {}; // or the timestamp that it is about to replace would count as held
  time->tv_sec = seconds_now();
  return 0;
}
int model_timespec_get(timespec* time, int base) {
  return base == TIME_UTC ? model_clock_gettime(CLOCK_REALTIME, time) + base : 0;
}
int model_gettimeofday(timeval* time, void* /*zone*/) {
  *time = {};
  time->tv_sec = seconds_now();
  return 0;
}
std::time_t model_time(std::time_t* copy) {
  if (copy == nullptr) return seconds_now();
  *copy = 0;
  return *copy = seconds_now();
}
double model_difftime(std::time_t end, std::time_t start) {
  return static_cast<double>(end - start);
}

int model_clock_nanosleep(clockid_t clock, int /*flags*/, const timespec* time,
                          timespec* /*left*/) {
  const int error = sleep_error(clock, *time);
  if (error == 0) pass_time();
  return error;
}
int model_nanosleep(const timespec* time, timespec* left) {
  const int error = model_clock_nanosleep(CLOCK_REALTIME, 0, time, left);
  return error == 0 ? 0 : fail_with(error);
}
int model_usleep(unsigned /*microseconds*/) {
  pass_time();
  return 0;
}
unsigned model_sleep(unsigned /*seconds*/) { return model_usleep(0); }
}
