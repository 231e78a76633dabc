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

  static constexpr Time least_sleep_cost{2000};

  /// It only steers the spinning, so each shared object may have its own.
  static SpinCredit& of_this_thread() {
    thread_local SpinCredit credit;
    return credit;
  }

  /// The processor time that a sleep takes depends on the machine, and on whether the sleeper gets
  /// an idle core. It is reckoned as half of what the thread's recent wake-ups took.
  void note_wake_up(Time took) {
    sleep_cost_ += (std::clamp(took / 2, least_sleep_cost, most_sleep_cost) - sleep_cost_) / 4;
  }
  [[nodiscard]] Time wake_up_time() const { return 2 * sleep_cost_; }

  /// Part of the stipend goes at once on a short spin, and the rest is saved up for a long one.
  /// That outlasts a wake-up, or two threads that wait for each other would both sleep every time.
  [[nodiscard]] Time allowance() const {
    return credit_ >= long_spin() ? long_spin() : std::min(credit_, sleep_cost_ / 5);
  }

  /// Ends one wait.
  void settle(Time charge, std::uint64_t sleeps_saved) {
    const Time stipend = sleep_cost_ / 3;
    credit_ += stipend + static_cast<Time::rep>(sleeps_saved) * sleep_cost_ - charge;
    credit_ = std::min(credit_, 20 * sleep_cost_);
  }

  /// Not in a short spin: on a shared core, a thread that yields starts later when it next wakes.
  [[nodiscard]] bool may_yield(Clock::time_point now) const {
    return credit_ >= long_spin() && now >= yields_from_;
  }

  /// A thread that had slept would have got the processor back sooner. So it rests from yielding,
  /// and for longer each time that the other work is still there.
  void note_slow_yield(Clock::time_point now, Time took) {
    rest_ = std::min(now - took < yields_from_ + rest_ ? 4 * rest_ : first_rest, longest_rest);
    yields_from_ = now + rest_;
  }

private:
  static constexpr Time most_sleep_cost{10'000};
  static constexpr Time first_rest = std::chrono::milliseconds(20);
  static constexpr Time longest_rest = std::chrono::seconds(1);

  [[nodiscard]] Time long_spin() const { return 6 * sleep_cost_; }

  Time sleep_cost_ = most_sleep_cost;
  Time credit_ = 10 * most_sleep_cost;
  Time rest_{};
  Clock::time_point yields_from_{};
};

/// One spin, on the calling thread's credit.
template <class Spinning> class Spin {
public:
  /// Lets a moment pass between two polls. It yields, since the thread that we wait for may need
  /// this processor. The time that other threads then use is not charged.
  void relax() {
    constexpr SpinCredit::Time moment{250};
    if (credit_.may_yield(time_)) std::this_thread::yield();
    else pause_for(moment);
    const Clock::time_point before = std::exchange(time_, Clock::now());
    last_took_ = time_ - before;
    charge_ += std::min(last_took_, 4 * moment);
  }

  [[nodiscard]] bool may_go_on() const { return charge_ < credit_.allowance() && !was_slow(); }
  [[nodiscard]] SpinCredit::Time length() const { return time_ - start_; }

  /// It saw so many events that would each have woken a sleeper. If they have piled up for this
  /// thread, then any yield that outlasted a wake-up was too slow.
  void end(std::uint64_t events, bool have_piled_up) {
    const bool was_late = was_slow() || (have_piled_up && last_took_ > credit_.wake_up_time());
    // If they came this fast, it was their producer that had the processor, and a batch is cheaper.
    const bool is_batch =
        static_cast<std::int64_t>(events) >= last_took_ / SpinCredit::least_sleep_cost;
    if (was_late && !is_batch) credit_.note_slow_yield(time_, last_took_);
    credit_.settle(charge_, events);
  }

private:
  [[nodiscard]] bool was_slow() const { return last_took_ >= Spinning::slow_yield; }

  SpinCredit& credit_ = SpinCredit::of_this_thread();
  const Clock::time_point start_ = Clock::now();
  Clock::time_point time_ = start_;
  SpinCredit::Time last_took_{};
  SpinCredit::Time charge_{};
};

/// Polls until `count()` of events is not 0, and says whether that came within the thread's credit.
template <class Spinning, class Count> bool yield_until(Count count) {
  std::uint64_t events = count();
  if constexpr (Spinning::yields_before_parking > 0) {
    Spin<Spinning> spin;
    for (int left = Spinning::yields_before_parking; events == 0 && left > 0 && spin.may_go_on();
         --left) {
      spin.relax();
      events = count();
    }
    spin.end(events, /*have_piled_up=*/events > 1);
  }
  return events != 0;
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

/// Compares two looks at a queue, a few microseconds apart if the thread has the credit.
template <class Spinning, class Look> Traffic watch(Look look) {
  constexpr std::chrono::microseconds interval(4);
  const Progress before = look();
  Spin<Spinning> spin;
  while (spin.length() < interval && spin.may_go_on()) spin.relax();
  const Progress after = look();
  const std::uint64_t taken = after.taken - before.taken;
  spin.end(taken, /*have_piled_up=*/false);
  if (taken == 0) return Traffic::still;
  const bool is_burst = static_cast<std::int64_t>(taken) >= spin.length() / Spinning::burst_gap;
  const bool needs_help = before.has_backlog && after.has_backlog && !is_burst;
  return needs_help ? Traffic::backed_up : Traffic::flowing;
}

} // namespace ctlpool::native
