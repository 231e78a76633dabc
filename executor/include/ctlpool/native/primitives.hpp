#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <type_traits>
#include <utility>

#include "ctlpool/native/spinning.hpp"

namespace ctlpool::native {

using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

template <class T, class Spinning> class Atomic {
public:
  explicit Atomic(T value) : value_(static_cast<Stored>(value)) {}

  [[nodiscard]] T load() const { return static_cast<T>(value_.load()); }
  void store(T value) { value_.store(static_cast<Stored>(value)); }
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
class Semaphore {
public:
  void release() {
    const std::lock_guard lock(mutex_); // until after the notification: the waiter may then end
    released_ = true;
    changed_.notify_one();
  }

  bool acquire(Deadline deadline) {
    std::unique_lock lock(mutex_);
    const auto released = [this] { return released_; };
    if (deadline == never) changed_.wait(lock, released);
    else changed_.wait_until(lock, deadline, released);
    return std::exchange(released_, false);
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool released_ = false; // under mutex_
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
    Semaphore* const sleeper = after_unlock_;
    if (sleeper != nullptr) after_unlock_ = nullptr;
    locked_.store(false, std::memory_order_release);
    if (sleeper != nullptr) sleeper->release();
  }

  /// Where the holder can leave one semaphore for unlock() to release.
  Semaphore** after_unlock() { return &after_unlock_; }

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
  Counter<> sections_{0};             // decides only how long a rival stays away
  Semaphore* after_unlock_ = nullptr; // under locked_
};

} // namespace ctlpool::native
