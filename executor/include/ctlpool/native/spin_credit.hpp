#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "ctlpool/native/spinning.hpp"

// The polling that a thread does in place of a sleep, and what limits it.
namespace ctlpool::native {

/// A thread's account for spinning. It is charged for each spin, and is paid the cost of each sleep
/// that a spin saves. So in the long run, at any rate of arrivals, spinning costs no more than the
/// sleeps that it saves and a stipend for each wait.
class SpinCredit {
public:
  using Time = std::chrono::nanoseconds;

  /// The processor time that a sleep takes from the sleeper and from the thread that wakes it.
  static constexpr Time sleep_cost{10'000};
  /// Part goes at once on a short spin, and the rest is saved up for a long one.
  static constexpr Time stipend{3500};
  static constexpr Time most_credit{200'000};

  /// It only steers the spinning, so each shared object may have its own.
  static SpinCredit& of_this_thread() {
    thread_local SpinCredit credit;
    return credit;
  }

  /// For the next spin. In debt it is negative.
  [[nodiscard]] Time allowance() const {
    return credit_ >= long_spin ? long_spin : std::min(credit_, short_spin);
  }

  /// Ends one wait.
  void settle(Time charge, std::uint64_t sleeps_saved) {
    credit_ += stipend + static_cast<Time::rep>(sleeps_saved) * sleep_cost;
    credit_ = std::clamp(credit_ - charge, -most_debt, most_credit);
  }

private:
  static constexpr Time short_spin{2000};
  /// It outlasts a wake-up, or two threads that wait for each other would both sleep every time.
  static constexpr Time long_spin{60'000};
  static constexpr Time most_debt{2'000'000};

  Time credit_ = 2 * long_spin;
};

/// Polls until `count()` is not 0, and says whether that came within the thread's credit. It counts
/// events that would each have woken a sleeper. There is a yield between polls, since the thread
/// that we wait for may need this processor.
template <class Spinning, class Count> bool yield_until(Count count) {
  std::uint64_t counted = count();
  if constexpr (Spinning::yields_before_parking > 0) {
    constexpr SpinCredit::Time yield_cost{1000};
    SpinCredit& credit = SpinCredit::of_this_thread();
    SpinCredit::Time charge{};
    Clock::time_point time = Clock::now();
    for (int left = Spinning::yields_before_parking;
         counted == 0 && left > 0 && charge < credit.allowance(); --left) {
      std::this_thread::yield();
      const Clock::time_point before = std::exchange(time, Clock::now());
      const SpinCredit::Time took = time - before;
      // Time that other threads use is not wasted. But a slow yield counts in full, since a thread
      // that had slept would have got the processor back sooner.
      charge += took < Spinning::slow_yield ? std::min(took, yield_cost) : took;
      counted = count();
    }
    credit.settle(charge, counted);
  }
  return counted != 0;
}

/// One look at a queue.
struct Progress {
  std::uint64_t taken;
  bool has_backlog;
};

enum class Traffic : std::uint8_t {
  still,     // nobody takes tasks
  flowing,   // others keep up, or take tasks so fast that one more would only fight for the lock
  backed_up, // one more taker would help
};

/// Compares two looks, which are apart for less than a sleep costs.
template <class Spinning, class Look> Traffic watch(Look look) {
  SpinCredit& credit = SpinCredit::of_this_thread();
  const Progress before = look();
  const Clock::time_point start = Clock::now();
  if (credit.allowance().count() > 0) yield_for(SpinCredit::sleep_cost * 2 / 5);
  const SpinCredit::Time took = Clock::now() - start;
  const Progress after = look();
  const std::uint64_t taken = after.taken - before.taken;
  credit.settle(took, taken);
  if (taken == 0) return Traffic::still;
  const bool is_burst = static_cast<std::int64_t>(taken) >= took / Spinning::burst_gap;
  const bool needs_help = before.has_backlog && after.has_backlog && !is_burst;
  return needs_help ? Traffic::backed_up : Traffic::flowing;
}

} // namespace ctlpool::native
