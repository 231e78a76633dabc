#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>

#include "ctlpool/native/spin_credit.hpp"
#include "ctlpool/native/spinning.hpp"

namespace ctlpool::native {

using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

template <class T, class Spinning> class Atomic {
public:
  explicit Atomic(T value) : value_(static_cast<Stored>(value)) {}

  [[nodiscard]] T load() const { return static_cast<T>(value_.load()); }
  void store(T value) { value_.store(static_cast<Stored>(value)); }
  T exchange(T value) { return static_cast<T>(value_.exchange(static_cast<Stored>(value))); }
  T add(int change) { return static_cast<T>(value_.fetch_add(static_cast<Stored>(change))); }

  bool compare_and_set(T expected, T desired) {
    auto seen = static_cast<Stored>(expected);
    return value_.load() == seen && // a failure then costs no locked instruction
           value_.compare_exchange_strong(seen, static_cast<Stored>(desired));
  }

  void await(T wanted) const {
    if (load() != wanted) back_off_until<Spinning>([&] { return load() == wanted; });
  }

  void await_and_set(T expected, T desired) {
    if (!compare_and_set(expected, desired))
      back_off_until<Spinning>(
          [this, expected, desired] { return compare_and_set(expected, desired); });
  }

private:
  using Stored = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                             std::type_identity<T>>::type;

  std::atomic<Stored> value_;
};

/// A count that one thread at a time adds to, and that orders nothing. It costs no locked
/// instruction.
template <class Cell = std::atomic<std::uint64_t>> class Counter {
public:
  explicit Counter(std::uint64_t value) : value_(value) {}

  [[nodiscard]] std::uint64_t load() const { return value_.load(std::memory_order_relaxed); }
  void add(std::uint64_t change) { value_.store(load() + change, std::memory_order_relaxed); }

private:
  Cell value_;
};

/// In place of std::binary_semaphore, which can lose a wake-up in libstdc++ 12.
template <class Spinning> class Semaphore {
public:
  Semaphore() = default;
  Semaphore(const Semaphore&) = delete;
  Semaphore& operator=(const Semaphore&) = delete;
  ~Semaphore() { notifiers_.await(0); }

  /// Promises that the destructor will run, so that a release may use the object for longer.
  void expect_destructor() { has_destructor_ = true; }

  void release() {
    std::unique_lock lock(mutex_);
    released_ = true;
    if constexpr (times_wake_ups) released_at_ = Clock::now();
    if (!has_destructor_) return changed_.notify_one(); // after the unlock the waiter may end
    // The waiter may take our processor at once, and should not find the mutex taken.
    notifiers_.add(1);
    lock.unlock();
    changed_.notify_one();
    notifiers_.add(-1);
  }

  bool acquire(Deadline deadline) {
    std::unique_lock lock(mutex_);
    if (std::exchange(released_, false)) return true;
    const auto released = [this] { return released_; };
    if (deadline == never) changed_.wait(lock, released);
    else if (!changed_.wait_until(lock, deadline, released)) return false;
    if constexpr (times_wake_ups)
      SpinCredit::of_this_thread().note_wake_up(Clock::now() - released_at_);
    released_ = false;
    return true;
  }

private:
  static constexpr bool times_wake_ups = Spinning::yields_before_parking > 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool released_ = false;           // under mutex_
  Clock::time_point released_at_{}; // under mutex_
  bool has_destructor_ = false;     // set before the first wait
  Atomic<int, Spinning> notifiers_{0};
};

/// For short critical sections. Whoever finds it in a burst of them stays away for some
/// microseconds, so the holder gets through many with the data in its own cache, which beats taking
/// turns. Rivals poll, so unlocking is a plain store.
template <class Spinning, class Flag = std::atomic<bool>> class Mutex {
public:
  void lock() {
    if (!try_lock()) lock_contended();
  }
  bool try_lock() { return !locked_.exchange(true, std::memory_order_acquire); }
  void unlock() {
    if constexpr (watches_bursts) sections_.add(1);
    Semaphore<Spinning>* const sleeper = after_unlock_;
    if (sleeper != nullptr) after_unlock_ = nullptr;
    locked_.store(false, std::memory_order_release);
    if (sleeper != nullptr) sleeper->release();
  }

  /// Where the holder can leave one semaphore for unlock() to release.
  Semaphore<Spinning>** after_unlock() { return &after_unlock_; }

private:
  static constexpr bool watches_bursts = may_pause<Spinning>;

  [[gnu::noinline]] void lock_contended() {
    if constexpr (watches_bursts) {
      for (auto time = Spinning::glance; time <= Spinning::longest_glance;
           time *= Spinning::growth) {
        const std::uint64_t before = sections_.load();
        if (time < Spinning::pause) pause_for(time);
        else yield_for(time); // a producer may have a use for the processor
        if (static_cast<std::int64_t>(sections_.load() - before) < time / Spinning::burst_gap)
          break;
      }
      if (try_lock()) return;
    }
    back_off_until<Spinning>([this] { return try_lock(); });
  }

  Flag locked_{false};
  Counter<> sections_{0};                       // decides only how long a rival stays away
  Semaphore<Spinning>* after_unlock_ = nullptr; // under locked_
};

} // namespace ctlpool::native
