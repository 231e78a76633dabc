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
  struct Clockwork {
    typename Base::template Atomic<int> order{0};
    // A step may destroy the pool while await_rest is on its way to the pool's mutex.
    typename Base::Mutex pool_stays;
    bool pool_is_gone = false;
  };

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
    if (time < tick) return soon;
    const Deadline deadline = Clock::now() + time;
    Witness<Base>()->deadline_is_set(tick_of(deadline));
    return deadline;
  }

  static bool has_passed(Deadline deadline) {
    return deadline == Deadline::min() || (deadline < soon && deadline <= Clock::now());
  }

  /// The pool's main lock is the only one of its kind.
  struct RecursiveMutex : Base::RecursiveMutex {
    void lock() {
      Base::RecursiveMutex::lock();
      Witness<Base>()->holds_lock(this, 1);
    }
    void unlock() {
      Witness<Base>()->holds_lock(this, -1);
      Base::RecursiveMutex::unlock();
    }
  };

  struct ThreadGroup : Observed<Base>::ThreadGroup {
    ~ThreadGroup() {
      if (!Witness<Base>()->pool().holds(this)) return;
      Clockwork& work = clockwork(Witness<Base>());
      const std::lock_guard lock(work.pool_stays);
      work.pool_is_gone = true;
    }
  };

  class Condition {
  public:
    template <class M> Wake wait(std::unique_lock<M>& lock, Deadline deadline) {
      if (deadline == never) return inner_.wait(lock, Base::deadline_after(forever));
      if (deadline != soon && Witness<Base>()->is_in_a_timed_step())
        return wait_in_step(lock, deadline);
      if (has_passed(deadline)) return Wake::timed_out;
      const int until = deadline == soon ? Sleeper::soon : tick_of(deadline);
      if constexpr (std::is_same_v<M, typename Base::Mutex>)
        Witness<Base>()->sleeps({lock.mutex(), &inner_, until});
      const Wake wake = inner_.wait(lock, Base::deadline_after(Base::short_time()));
      if (Witness<Base>()->wakes() && until == Sleeper::soon) return Wake::timed_out;
      if (wake == Wake::timed_out && until != Sleeper::soon) reach(until);
      return wake;
    }
    void notify_one() { inner_.notify_one(); }
    void notify_all() { inner_.notify_all(); }

  private:
    template <class M> Wake wait_in_step(std::unique_lock<M>& lock, Deadline deadline) {
      // As on the native shim, an interrupt outweighs a time-out.
      if (Base::Thread::current().is_interrupted()) return Wake::interrupted;
      if (has_passed(deadline)) return Wake::timed_out;
      const int until = tick_of(deadline);
      Flag is_released{false};
      Witness<Base>()->sleeps({.mutex = lock.mutex(),
                               .condition = &inner_,
                               .until = until,
                               .is_recursive = !std::is_same_v<M, typename Base::Mutex>,
                               .is_released = &is_released});
      const Wake wake = inner_.wait(lock, Base::deadline_after(Base::short_time()));
      if (Witness<Base>()->wakes()) { // the mutex must last until end_a_timed_step is done with it
        lock.unlock();
        is_released.await(true);
        lock.lock();
      }
      if (wake == Wake::timed_out) reach(until);
      return wake;
    }

    typename Base::Condition inner_;
  };

  /// An engine takes a time-out for luck, and a thread that needs one for stuck. So whenever all is
  /// at rest and a wait is rightly waiting for its time, this brings that time about.
  static void await_rest() {
    for (;;) {
      Base::await_rest();
      auto* const mutex = static_cast<typename Base::Mutex*>(Witness<Base>()->time_must_pass());
      if (mutex == nullptr) return;
      Clockwork& work = clockwork(Witness<Base>());
      const std::lock_guard pin(work.pool_stays);
      if (work.pool_is_gone) continue;
      const std::lock_guard lock(*mutex);
      if (const Witness<Base> witness; take_turn(witness) == 0) witness->pass_time();
      while (void* const condition = next_sleeper())
        static_cast<typename Base::Condition*>(condition)->notify_all();
    }
  }

  /// At rest: lets the time run out for one of the steps that wait with a time-out.
  static void end_a_timed_step() {
    const Sleeper sleeper = Witness<Base>()->rouse_a_step();
    if (sleeper.is_recursive) rouse<RecursiveMutex>(sleeper);
    else rouse<typename Base::Mutex>(sleeper);
    static_cast<Flag*>(sleeper.is_released)->store(true);
  }

private:
  using Flag = typename Base::template Atomic<bool>;

  static constexpr Deadline never = Deadline::max();
  static constexpr Deadline soon = never - std::chrono::nanoseconds(1);

  static Clockwork& clockwork(const Witness<Base>& witness) {
    return *static_cast<Clockwork*>(witness->clock());
  }

  /// Returns 0, which the caller must use: an update whose result is dropped may take no step.
  static int take_turn(const Witness<Base>& witness) { return clockwork(witness).order.add(0); }

  static void reach(int until) {
    const Witness<Base> witness;
    witness->clock_reaches(take_turn(witness) + until);
  }

  template <class M> static void rouse(const Sleeper& sleeper) {
    const std::lock_guard lock(*static_cast<M*>(sleeper.mutex));
    reach(sleeper.until);
    static_cast<typename Base::Condition*>(sleeper.condition)->notify_all();
  }

  static int tick_of(Deadline deadline) {
    return static_cast<int>(std::chrono::ceil<std::chrono::hours>(deadline.time_since_epoch()) /
                            tick);
  }

  static void* next_sleeper() { return Witness<Base>()->next_sleeper(); }
};

} // namespace ctlpool::check
