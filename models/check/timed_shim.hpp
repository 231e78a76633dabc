#pragma once

#include <chrono>
#include <mutex>
#include <type_traits>

#include "check/observed_shim.hpp"

namespace ctlpool::check {

/// The observed shim with a clock that shows whole ticks, on any engine. The monitor keeps the
/// time. Each event of the clock comes with an update of one atomic, so that a search tries them
/// in every order.
template <engine::ModelShim Base> struct Timed : Observed<Base> {
  using Order = typename Base::template Atomic<int>;

  /// Any shorter time-out is one that may expire at any moment, as in the other models.
  static constexpr std::chrono::hours tick{1};

  struct Clock {
    using duration = std::chrono::nanoseconds;
    using time_point = std::chrono::time_point<Clock>;

    static time_point now() {
      const Witness<Base> witness;
      const int zero = take_turn(witness);
      return time_point(tick * (zero + witness->clock_read()));
    }
  };
  using Deadline = typename Clock::time_point;

  static Deadline deadline_after(Duration time) {
    if (time.count() == forever.count()) return never;
    if (time.count() <= 0) return Deadline::min();
    return time < tick ? soon : Clock::now() + time;
  }

  static bool has_passed(Deadline deadline) {
    return deadline == Deadline::min() || (deadline < soon && deadline <= Clock::now());
  }

  class Condition {
  public:
    template <class M> Wake wait(std::unique_lock<M>& lock, Deadline deadline) {
      if (deadline == never) return inner_.wait(lock, Base::deadline_after(forever));
      if (has_passed(deadline)) return Wake::timed_out;
      const int until = deadline == soon ? Sleeper::soon : tick_of(deadline);
      if constexpr (std::is_same_v<M, typename Base::Mutex>)
        Witness<Base>()->sleeps({lock.mutex(), &inner_, until});
      const Wake wake = inner_.wait(lock, Base::deadline_after(Base::short_time()));
      if (Witness<Base>()->wakes() && until == Sleeper::soon) return Wake::timed_out;
      if (wake == Wake::timed_out && until != Sleeper::soon) {
        const Witness<Base> witness;
        witness->clock_reaches(take_turn(witness) + until);
      }
      return wake;
    }
    void notify_one() { inner_.notify_one(); }
    void notify_all() { inner_.notify_all(); }

  private:
    typename Base::Condition inner_;
  };

  static TaskId unique_id() {
    const TaskId id = Observed<Base>::unique_id();
    Witness<Base>()->task_has_id(id);
    return id;
  }

  /// An engine takes a time-out for luck, and a thread that needs one for stuck. So whenever all is
  /// at rest and a wait is rightly waiting for its time, this brings that time about.
  static void await_rest() {
    for (;;) {
      Base::await_rest();
      auto* const mutex = static_cast<typename Base::Mutex*>(Witness<Base>()->time_must_pass());
      if (mutex == nullptr) return;
      const std::lock_guard lock(*mutex);
      if (const Witness<Base> witness; take_turn(witness) == 0) witness->pass_time();
      while (void* const condition = next_sleeper())
        static_cast<typename Base::Condition*>(condition)->notify_all();
    }
  }

private:
  static constexpr Deadline never = Deadline::max();
  static constexpr Deadline soon = never - std::chrono::nanoseconds(1);

  /// Returns 0, which the caller must use: an update whose result is dropped may take no step.
  static int take_turn(const Witness<Base>& witness) {
    return static_cast<Order*>(witness->clock())->add(0);
  }

  static int tick_of(Deadline deadline) {
    return static_cast<int>(std::chrono::ceil<std::chrono::hours>(deadline.time_since_epoch()) /
                            tick);
  }

  static void* next_sleeper() { return Witness<Base>()->next_sleeper(); }
};

} // namespace ctlpool::check
