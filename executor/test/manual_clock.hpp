#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>

#include "ctlpool/ctlpool.hpp"

namespace ctlpool::test {

/// Real threads with a clock that moves only when it is told to. A timed wait polls that clock.
struct ManualShim : NativeShim {
  struct Clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<Clock>;

    static time_point now() { return time_point(duration(nanos += nanos_a_reading)); }
    static void advance(duration time) { nanos += time.count(); }

    static inline std::atomic<std::int64_t> nanos = 0;
    static inline std::atomic<std::int64_t> nanos_a_reading = 0; // with 1, no two times are equal
  };
  using Deadline = Clock::time_point;

  static Deadline deadline_after(Duration time) { return detail::time_after(Clock::now(), time); }
  static bool has_passed(Deadline deadline) { return deadline <= Clock::now(); }

  struct Condition : NativeShim::Condition {
    template <class Lock> Wake wait(std::unique_lock<Lock>& lock, Deadline deadline) {
      constexpr std::chrono::microseconds between_looks(100);
      const auto nap = deadline == Deadline::max() ? forever : Duration(between_looks);
      while (!has_passed(deadline)) {
        const Wake wake = NativeShim::Condition::wait(lock, NativeShim::deadline_after(nap));
        if (wake != Wake::timed_out) return wake;
      }
      return Wake::timed_out;
    }
  };
};

} // namespace ctlpool::test
