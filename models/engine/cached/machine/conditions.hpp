#pragma once

#include <optional>

#include "engine/cached/machine/mutexes.hpp"
#include "engine/cached/machine/spurious_events.hpp"

namespace ctlpool::engine::cached {

/// Waits and notifications, on condition variables and on futexes. A waiter is a thread whose
/// pending operation is `wake`, so a condition needs no memory of its own.
class Conditions : Part {
public:
  Conditions(const Surroundings& around, Mutexes& mutexes, SpuriousEvents& spurious)
      : Part(around), mutexes_(mutexes), spurious_(spurious) {}

  WakeReason wait(const Wait& wait);
  void notify(const Notification& notification);
  /// Waits on a futex. None if the test does not hold.
  std::optional<WakeReason> sleep_on(const ValueTest& test, bool may_end_spuriously);
  /// For sleepers that only look at the atomic again, and so learn nothing from the wake-up.
  void wake_sleepers(const Notification& notification);
  /// For any others. Returns how many it woke.
  int wake_futex(const Notification& notification);

  /// Those that have not been woken.
  [[nodiscard]] ThreadSet waiters_on(Address condition, bool is_shared = false) const;
  /// Apart from those whose flag is set.
  [[nodiscard]] bool has_waiters(Address condition) const;
  /// The ways in which a wait can end now without a notification, as WakeReason bits.
  [[nodiscard]] static std::uint8_t own_reasons_to_wake(const Wait& wait) {
    const bool is_flagged = wait.flag != 0 && *at<std::uint8_t>(wait.flag) != 0;
    return (is_flagged ? woken_by_flag : 0) | (wait.is_timed ? woken_by_time_out : 0);
  }

private:
  [[nodiscard]] const Wait& wait_of(int slot) const { return threads_[slot].pending.as<Wait>(); }
  [[nodiscard]] bool is_safe_from_strays(Address futex) const;
  WakeReason choose_reason(std::uint8_t reasons);
  WakeReason end_wait(const Wait& wait);
  ThreadSet wake_waiters(const Notification& notification);

  Mutexes& mutexes_;
  SpuriousEvents& spurious_;
};

} // namespace ctlpool::engine::cached
