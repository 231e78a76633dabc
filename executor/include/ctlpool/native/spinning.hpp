#pragma once

#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "ctlpool/native/system.hpp"

namespace ctlpool::native {

using Clock = std::chrono::steady_clock;

/// How long a thread stays on its processor before it sleeps. With counts of 0 it never does.
struct [[gnu::visibility("default")]] DefaultSpinning {
  /// For a lock, or another thread's few instructions: so many pauses, then yields, then naps.
  static constexpr int pauses = 3;
  static constexpr std::chrono::nanoseconds pause{2000};
  static constexpr int yields = 16;
  static constexpr std::chrono::microseconds nap{50};

  /// A lock that is taken at least once a gap is in a burst. While that lasts, a rival stays away
  /// for a glance, then for ever longer ones.
  static constexpr std::chrono::nanoseconds burst_gap{100};
  static constexpr std::chrono::nanoseconds glance{300};
  static constexpr int growth = 4;
  static constexpr std::chrono::nanoseconds longest_glance{80000};

  /// For a notification or a task: at most so many yields, as far as the thread's SpinCredit goes.
  static constexpr int yields_before_parking = 400;
  /// A yield that takes this long has lost the processor to other work.
  static constexpr std::chrono::microseconds slow_yield{500};
};

template <class Spinning>
inline constexpr bool may_pause = Spinning::pauses > 0 && Spinning::pause.count() > 0;

/// Keeps the processor and touches no shared memory.
inline void pause_for(std::chrono::nanoseconds time) {
  if (time.count() == 0) return;
  for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
  }
}

/// Lets other threads have the processor, and does not sleep.
inline void yield_for(std::chrono::nanoseconds time) {
  const Clock::time_point end = Clock::now() + time;
  do {
    std::this_thread::yield();
  } while (Clock::now() < end);
}

/// Polls for something that is about to happen and that nobody will announce.
template <class Spinning, class Done> void back_off_until(Done done) {
  for (int round = 0; round < Spinning::pauses; ++round) {
    pause_for(Spinning::pause);
    if (done()) return;
  }
  for (int round = 0; round < Spinning::yields; ++round) {
    std::this_thread::yield();
    if (done()) return;
  }
  // Locks are taken in destructors.
  [[maybe_unused]] const typename System<Spinning>::NoCancellation no_cancellation;
  do { // a yield does not let a thread of lower priority run
    std::this_thread::sleep_for(Spinning::nap);
  } while (!done());
}

/// After a collision between producers. Two busy ones get more done in turns than by passing a
/// cache line to and fro for each task. One that collides seldom does not wait.
template <class Spinning> void give_way() {
  if constexpr (may_pause<Spinning>) {
    thread_local Clock::time_point last_collision{};
    const Clock::time_point now = Clock::now();
    if (now - std::exchange(last_collision, now) < Spinning::nap) pause_for(2 * Spinning::pause);
  }
}

/// For a producer, now and then. While takers are in a burst and still far behind, more tasks would
/// get no more done, and only make every other producer's wait longer. So it holds back, for 32
/// pauses at most. `departed()` counts the tasks taken, of the `arrived` before this one.
template <class Spinning, class Departed> void hold_back(std::uint64_t arrived, Departed departed) {
  if constexpr (may_pause<Spinning>) {
    constexpr std::uint64_t stride = 256;
    constexpr int most_looks = 32;
    if ((arrived + 1) % stride != 0) return;
    std::uint64_t seen = departed();
    for (int look = 0; look < most_looks && seen + 2 * stride < arrived; ++look) {
      const auto time = look == 0 ? Spinning::pause / 2 : Spinning::pause;
      pause_for(time);
      const std::uint64_t before = std::exchange(seen, departed());
      if (static_cast<std::int64_t>(seen - before) < time / Spinning::burst_gap) return;
    }
  }
}

/// For a taker that has caught up after so many tasks in a row. Right behind a fast producer, it
/// would take each cache line away while that is still being written.
template <class Spinning> void fall_behind(std::uint64_t streak) {
  if (may_pause<Spinning> && streak >= 4) pause_for(2 * Spinning::pause);
}

} // namespace ctlpool::native
