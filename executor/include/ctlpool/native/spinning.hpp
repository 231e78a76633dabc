#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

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

  /// For a notification: so many yields before the thread parks. Together they outlast a wake-up
  /// from the kernel, or two threads that wait for each other would go to sleep every time.
  static constexpr int yields_before_parking = 200;
  static constexpr std::chrono::microseconds slow_yield{500};
  static constexpr int slow_yield_penalty = 16;
};

/// Keeps the processor and touches no shared memory.
inline void pause_for(std::chrono::nanoseconds time) {
  if (time.count() == 0) return;
  for (const Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
  }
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
  do { // a yield does not let a thread of lower priority run
    std::this_thread::sleep_for(Spinning::nap);
  } while (!done());
}

/// Polls briefly, and says whether `ready()` came true. It yields in between, since the thread that
/// it waits for may need this processor. A poll is wasted if nothing comes, or if other work takes
/// the processor, which a parked thread would get back sooner. After one, the thread rests from it.
template <class Spinning, class Ready> bool yield_until(Ready ready) {
  if constexpr (Spinning::yields_before_parking > 0) {
    constexpr std::chrono::milliseconds longest_rest(50);
    thread_local Clock::time_point not_before{};
    const Clock::time_point start = Clock::now();
    if (start < not_before) return false;

    Clock::duration spent{};
    for (int round = 0; round < Spinning::yields_before_parking && spent < Spinning::slow_yield;
         ++round) {
      if (ready()) return true;
      std::this_thread::yield();
      spent = Clock::now() - start;
    }
    not_before =
        start + std::min<Clock::duration>(spent * Spinning::slow_yield_penalty, longest_rest);
  }
  return ready();
}

} // namespace ctlpool::native
