#pragma once

#include <cerrno>
#include <ctime>

#include "program/runtime/runtime.hpp"

/// Turns a duration into a deadline on CLOCK_MONOTONIC.
extern "C" void ctlpool_make_deadline(timespec* time) noexcept;

namespace ctlpool::runtime {

inline bool is_valid_deadline(const timespec& time) {
  return time.tv_nsec >= 0 && time.tv_nsec < 1'000'000'000;
}

inline bool is_valid_duration(const timespec& time) {
  return time.tv_sec >= 0 && is_valid_deadline(time);
}

inline bool can_time_a_wait(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

/// When a call looks at whether its deadline is valid.
enum class Validates : std::uint8_t {
  never,       // the C++ library writes a time before the epoch with negative nanoseconds
  if_blocked,  // as POSIX has it for mutexes
  at_any_time, // at once, as glibc does, or only if blocked, as POSIX also allows
};

/// A timed lock or acquire, made of a try and of a call that blocks: to succeed after a while is
/// the same as to come later. Returns 0, ETIMEDOUT or EINVAL.
template <class Try, class Block>
int acquire_until(clockid_t clock, const timespec* deadline, Validates validates, Try attempt,
                  Block block) {
  if (validates != Validates::never && !is_valid_deadline(*deadline)) {
    if (validates == Validates::at_any_time && ctlpool_sched_choose(2) == 0) return EINVAL;
    return attempt() ? 0 : EINVAL;
  }
  if (!may_expire(deadline)) {
    block();
    return 0;
  }
  if (attempt()) return 0;
  time_out(clock, *deadline);
  return ETIMEDOUT;
}

} // namespace ctlpool::runtime
