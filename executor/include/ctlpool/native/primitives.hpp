#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>

#include "ctlpool/duration.hpp"

namespace ctlpool::native {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;
inline constexpr Deadline never = Deadline::max();

/// How long a thread stays on its processor before it sleeps. With counts of 0 it never spins.
struct DefaultSpinning {
  static constexpr int lock_retries = 8;
  static constexpr std::chrono::nanoseconds lock_pause{4000};
  static constexpr int wait_polls = 100;
  static constexpr std::chrono::nanoseconds wait_pause{200};
  static constexpr int yields = 16;
};

/// Keeps the processor and touches no shared memory.
inline void pause_for(std::chrono::nanoseconds time) {
  if (time.count() == 0) return;
  for (const Deadline end = Clock::now() + time; Clock::now() < end;) {
  }
}

template <class Ready> bool poll(int times, std::chrono::nanoseconds pause, Ready ready) {
  for (; times > 0; --times) {
    pause_for(pause);
    if (ready()) return true;
  }
  return false;
}

template <class T, class Spinning> class Atomic {
public:
  explicit Atomic(T value) : value_(static_cast<Stored>(value)) {}

  [[nodiscard]] T load() const { return static_cast<T>(value_.load()); }
  void store(T value) { value_.store(static_cast<Stored>(value)); }
  T add(int change) { return static_cast<T>(value_.fetch_add(static_cast<Stored>(change))); }

  bool compare_and_set(T expected, T desired) {
    auto seen = static_cast<Stored>(expected);
    return value_.compare_exchange_strong(seen, static_cast<Stored>(desired));
  }

  void await(T wanted) const {
    for (int yields = 0; load() != wanted;) give_way(yields);
  }

  void await_and_set(T expected, T desired) {
    for (int yields = 0; !compare_and_set(expected, desired);) give_way(yields);
  }

private:
  using Stored = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                             std::type_identity<T>>::type;

  /// A yield does not let a thread of lower priority run, so in the end we sleep.
  static void give_way(int& yields) {
    if (yields == Spinning::yields)
      return std::this_thread::sleep_for(std::chrono::microseconds(50));
    ++yields;
    std::this_thread::yield();
  }

  std::atomic<Stored> value_;
};

/// A mutex whose loser stays away for some microseconds. The winner then gets through many short
/// critical sections with the data in its own cache, which beats taking turns.
template <class Plain, class Spinning> class BackoffMutex {
public:
  void lock() {
    if (!try_lock()) lock_contended();
  }
  bool try_lock() { return plain_.try_lock(); }
  void unlock() { plain_.unlock(); }

private:
  void lock_contended() {
    if (!poll(Spinning::lock_retries, Spinning::lock_pause, [this] { return try_lock(); }))
      plain_.lock();
  }

  Plain plain_;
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

} // namespace ctlpool::native
