#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "ctlpool/future_task.hpp"
#include "ctlpool/native/parker.hpp"
#include "ctlpool/native/primitives.hpp"
#include "ctlpool/pool.hpp"
#include "engine/relacy/shim.hpp"
#include "test/shim_runs.hpp"

// The executor's small protocols, as programs that are short enough for Relacy's full search.
namespace ctlpool::test::protocols {

using Shim = engine::relacy::RelacyShim;

inline Probe probe;

inline int choose(int count) { return probe.control().choose(count); }

// ---- ctl

/// A pool with no thread to be had, so that adding a worker only takes a count and gives it back.
struct ThreadlessPool {
  int terminations = 0;
  BasicPool<Shim> pool{{
      .thread_factory =
          [this](Task) {
            probe.expect(worker_count_of(pool.ctl()) == 1, "the count is not the one reservation");
            return nullptr;
          },
      .terminated = [this] { ++terminations; },
  }};

  void expect_terminated() const {
    probe.expect(pool.ctl() == Ctl::terminated && terminations == 1,
                 "the pool did not terminate exactly once");
  }
};

inline void two_reservations() {
  ThreadlessPool threadless;
  const auto reserve = [&] { threadless.pool.prestart_core_thread(); };
  together<Shim>(reserve, reserve);
  probe.expect(threadless.pool.ctl() == Ctl::running, "a count was not given back");
}

inline void reservation_against_shutdown() {
  ThreadlessPool threadless;
  together<Shim>([&] { threadless.pool.prestart_all_core_threads(); },
                 [&] { threadless.pool.shutdown(); });
  threadless.expect_terminated();
}

inline void shutdown_against_shutdown_now() {
  ThreadlessPool threadless;
  together<Shim>([&] { threadless.pool.shutdown(); }, [&] { threadless.pool.shutdown_now(); });
  threadless.expect_terminated();
}

// ---- The worker's lock

inline void idle_interrupt_against_task() {
  Worker<Shim> worker;
  Shim::Thread thread{Task()};
  const auto interrupt_if_idle = [&] {
    if (!worker.try_lock()) return;
    thread.interrupt();
    worker.unlock();
  };
  const auto run_task = [&] {
    worker.unlock();
    const std::lock_guard busy(worker);
    thread.flag().clear_interrupt();
    probe.expect(!worker.try_lock(), "the lock is reentrant");
    probe.expect(!thread.is_interrupted(), "a running task was interrupted");
  };
  together<Shim>(run_task, interrupt_if_idle, interrupt_if_idle);
}

inline void stop_against_start() {
  Worker<Shim> worker;
  Shim::Thread thread{Task()};
  worker.thread = &thread;
  const auto start = [&] {
    probe.expect(!thread.is_interrupted(), "a worker was interrupted before it started");
    worker.unlock();
  };
  together<Shim>(start, [&] { worker.interrupt_if_started(); });
}

// ---- The native shim's lock, with its own memory orders

class OrderedFlag {
public:
  explicit OrderedFlag(bool value) : word_(value ? 1 : 0) {}

  bool exchange(bool value, std::memory_order order) {
    const bool was_set = word_.exchange(value ? 1 : 0, order) != 0;
    if (was_set) word_.pause_until(0); // further tries before then would change nothing
    return was_set;
  }
  void store(bool value, std::memory_order order) { word_.store(value ? 1 : 0, order); }

private:
  engine::relacy::host::Atomic word_;
};

struct NeverSleeping : native::DefaultSpinning {
  static constexpr int pauses = 100;
  static constexpr std::chrono::nanoseconds pause{0};
};

inline void three_lockers() {
  native::Mutex<NeverSleeping, OrderedFlag> mutex;
  engine::relacy::host::Plain guarded;
  const auto write = [&] {
    const std::lock_guard lock(mutex);
    guarded.write();
  };
  together<Shim>(write, write, write);
  guarded.write();
}

/// Two threads take turns as the counter's writer, and a third reads it with no order at all.
inline void relaxed_counter() {
  native::Mutex<NeverSleeping, OrderedFlag> mutex;
  native::Counter<engine::relacy::host::Atomic> counter(0);
  const auto count = [&] {
    const std::lock_guard lock(mutex);
    counter.add(1);
  };
  together<Shim>(count, count, [&] {
    const std::uint64_t earlier = counter.load();
    probe.expect(earlier <= counter.load(), "the count went back");
  });
  probe.expect(counter.load() == 2, "a count was lost");
}

// ---- Parking, as the native shim does it

struct Parking : Shim {
  class Semaphore {
  public:
    void release() {
      const std::lock_guard lock(mutex_);
      released_ = true;
      changed_.notify_one();
    }
    bool acquire(Deadline deadline) {
      std::unique_lock lock(mutex_);
      while (!released_ && changed_.wait(lock, deadline) == Wake::notified) continue;
      return std::exchange(released_, false);
    }

  private:
    Mutex mutex_;
    Condition changed_;
    bool released_ = false;
  };

  template <class Ready> static bool spin_until(Ready ready) { return ready(); }
  static native::Parker<Parking>& current_parker() { return *waiter; }
  static inline native::Parker<Parking>* waiter = nullptr;
};

struct ParkedWaiter {
  ParkedWaiter() { Parking::waiter = &parker; }

  /// Waits for `ready`, and returns `notified` once it is set.
  Wake wait(Duration time) {
    std::unique_lock lock(mutex);
    Wake wake = Wake::notified;
    while (!ready && wake == Wake::notified)
      wake = condition.wait(lock, Shim::deadline_after(time));
    return wake;
  }
  void notify() {
    const std::lock_guard lock(mutex);
    ready = true;
    condition.notify_one();
  }

  native::Parker<Parking> parker;
  native::Condition<Parking> condition;
  Shim::Mutex mutex;
  bool ready = false;
};

inline void interrupt_against_wait() {
  ParkedWaiter waiter;
  const auto wait = [&] {
    probe.expect(waiter.wait(forever) == Wake::interrupted, "the wait ended for no reason");
    probe.expect(waiter.parker.clear_interrupt(), "the interrupt was lost");
  };
  together<Shim>(wait, [&] { waiter.parker.interrupt(); });
}

inline void interrupt_against_notify() {
  ParkedWaiter waiter;
  const auto wait = [&] {
    probe.expect((waiter.wait(forever) == Wake::notified) == waiter.ready,
                 "a notification was used up and not reported");
  };
  together<Shim>(wait, [&] { waiter.parker.interrupt(); }, [&] { waiter.notify(); });
  probe.expect(waiter.parker.clear_interrupt(), "the interrupt was lost");
}

inline void notify_against_time_out() {
  ParkedWaiter waiter;
  together<Shim>([&] { waiter.wait(Shim::short_time()); }, [&] { waiter.notify(); });
  // A permit may be left over, and nothing else.
  const Parking::Deadline now = Shim::deadline_after(std::chrono::seconds(0));
  waiter.parker.park(now);
  probe.expect(!waiter.parker.park(now), "a wake-up was left for a later wait");
}

// ---- Futures

struct FutureRace {
  void run() {
    auto function = [] { return 42; };
    future.run(function);
    Shim::Thread::interrupted(); // as a worker does before its next task
  }
  void cancel(bool may_interrupt) { cancelled = future.cancel(may_interrupt); }
  void get() {
    future.await_done(forever);
    try {
      got_value = future.report<false>() == 42;
    } catch (const Cancelled&) {
      got_value = false;
    }
  }

  FutureTask<Shim, int> future{std::stop_source(std::nostopstate)};
  bool cancelled = false;
  bool got_value = false;
};

inline void run_against_cancel_against_get() {
  FutureRace race;
  const bool may_interrupt = choose(2) == 1;
  Threads<Shim> others;
  others.start([&] { race.cancel(may_interrupt); });
  others.start([&] { race.get(); });
  race.run();
  others.join();
  probe.expect(!Shim::Thread::interrupted(), "a cancel interrupted the next task");
  probe.expect(race.cancelled != race.got_value, "cancel and get disagree");
}

} // namespace ctlpool::test::protocols
