#pragma once

#include <array>
#include <chrono>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "ctlpool/ctl.hpp"
#include "ctlpool/shim.hpp"

namespace ctlpool::test {

/// What a clause needs from whoever runs it.
struct ContractHost {
  /// May be called on any thread.
  void (*expect)(bool);
  /// A time-out that can expire while the clause runs.
  Duration short_time;
};

struct Clause {
  std::string_view name;
  void (*body)(ContractHost);
};

/// What every shim must do. Each clause holds under every schedule and under spurious wake-ups,
/// starts at most three threads, and fails by a false expectation, a data race or a hang.
template <ShimConcept Shim> class ShimContract {
  template <class T> using Atomic = typename Shim::template Atomic<T>;
  using Thread = typename Shim::Thread;
  using Lock = std::unique_lock<typename Shim::Mutex>;

  /// Declared after all that its threads use, it joins them before any of that is destroyed.
  struct Threads {
    explicit Threads(ContractHost host) : host(host) {}
    Threads(const Threads&) = delete;
    Threads& operator=(const Threads&) = delete;
    ~Threads() { group.join_all(); }

    Thread& start(Task body) { return start(std::make_unique<Thread>(std::move(body))); }
    Thread& start(std::unique_ptr<Thread> thread) {
      Thread& started = *thread;
      host.expect(group.start(thread));
      host.expect(thread == nullptr);
      return started;
    }

    ContractHost host;
    typename Shim::ThreadGroup group;
  };

  template <class Mutex = typename Shim::Mutex> struct Monitor {
    Wake wait(std::unique_lock<Mutex>& lock, Duration time = forever) {
      return changed.wait(lock, Shim::deadline_after(time));
    }
    void await(int wanted) {
      std::unique_lock lock(mutex);
      while (value != wanted) wait(lock);
    }
    void set(int next) {
      const std::lock_guard lock(mutex);
      value = next;
      changed.notify_all();
    }
    /// For a condition that nobody notifies: waits out the spurious wake-ups.
    Wake wait_alone(Duration time) {
      const auto deadline = Shim::deadline_after(time);
      std::unique_lock lock(mutex);
      Wake wake = Wake::notified;
      while (wake == Wake::notified) wake = changed.wait(lock, deadline);
      return wake;
    }

    Mutex mutex;
    typename Shim::Condition changed;
    int value = 0;
  };

  static void atomics_hold_integers_enumerations_and_pointers(ContractHost host) {
    Atomic<int> number{1};
    host.expect(number.add(2) == 1 && number.add(-4) == 3 && number.load() == -1);
    host.expect(!number.compare_and_set(0, 5) && number.load() == -1);
    host.expect(number.compare_and_set(-1, 5) && number.load() == 5);
    Atomic<Ctl> ctl{ctl_of(Ctl::running, 2)};
    host.expect(ctl.add(-1) == ctl_of(Ctl::running, 2) && ctl.load() == ctl_of(Ctl::running, 1));
    Atomic<ContractHost*> pointer{nullptr};
    pointer.store(&host);
    host.expect(pointer.compare_and_set(&host, nullptr) && pointer.load() == nullptr);
  }

  static void one_compare_and_set_wins(ContractHost host) {
    Atomic<bool> taken{false};
    Atomic<int> winners{0};
    const auto compete = [&] { winners.add(taken.compare_and_set(false, true) ? 1 : 0); };
    Threads threads(host);
    threads.start(compete);
    compete();
    threads.group.join_all();
    host.expect(winners.load() == 1);
  }

  static void atomics_are_sequentially_consistent(ContractHost host) {
    Atomic<bool> mine{false};
    Atomic<bool> theirs{false};
    bool they_saw_mine = false;
    Threads threads(host);
    threads.start([&] {
      theirs.store(true);
      they_saw_mine = mine.load();
    });
    mine.store(true);
    const bool i_saw_theirs = theirs.load();
    threads.group.join_all();
    host.expect(i_saw_theirs || they_saw_mine);
  }

  static void await_sees_a_store_and_what_came_before(ContractHost host) {
    Atomic<int> turn{0};
    int plain = 0;
    Threads threads(host);
    threads.start([&] {
      turn.await_and_set(1, 2);
      ++plain;
      turn.store(3);
    });
    plain = 1;
    turn.store(1);
    turn.await(3);
    host.expect(plain == 2);
  }

  template <class Mutex, bool Nested> static void excludes(ContractHost host) {
    Mutex mutex;
    Atomic<int> inside{0};
    int plain = 0;
    const auto enter = [&] {
      const std::lock_guard lock(mutex);
      host.expect(inside.add(1) == 0);
      if constexpr (Nested) const std::lock_guard again(mutex);
      ++plain;
      inside.add(-1);
    };
    Threads threads(host);
    threads.start(enter);
    enter();
    threads.group.join_all();
    host.expect(plain == 2);
  }

  template <class Mutex> static void notify_all_wakes_every_waiter(ContractHost host) {
    Monitor<Mutex> monitor;
    Threads threads(host);
    threads.start([&] { monitor.await(1); });
    threads.start([&] { monitor.await(1); });
    monitor.set(1);
  }

  /// One token, two takers, and the first may leave for its own reason: the token is still taken.
  template <bool ByInterrupt> static void a_leaver_keeps_no_notification(ContractHost host) {
    Monitor<> tokens;
    Monitor<> taken;
    const auto take = [&](Duration time) {
      Lock lock(tokens.mutex);
      while (tokens.value == 0) {
        if (tokens.wait(lock, time) != Wake::notified) return;
      }
      lock.unlock();
      taken.set(1);
    };
    Threads threads(host);
    threads.start([&] { take(forever); });
    Thread& leaver = threads.start([&] { take(ByInterrupt ? forever : host.short_time); });
    if (ByInterrupt) leaver.interrupt();
    {
      const Lock lock(tokens.mutex);
      tokens.value = 1;
      tokens.changed.notify_one();
    }
    taken.await(1);
    tokens.set(2);
  }

  static void a_wait_times_out_with_the_lock_held(ContractHost host) {
    Monitor<> monitor;
    Threads threads(host);
    threads.start([&] {
      const Lock lock(monitor.mutex);
      ++monitor.value;
    });
    Lock lock(monitor.mutex);
    const auto deadline = Shim::deadline_after(host.short_time);
    Wake wake = Wake::notified;
    while (wake == Wake::notified) wake = monitor.changed.wait(lock, deadline);
    host.expect(wake == Wake::timed_out && lock.owns_lock());
    ++monitor.value;
  }

  static void deadlines_cover_the_extremes(ContractHost host) {
    using std::chrono::hours;
    host.expect(!Shim::has_passed(Shim::deadline_after(forever)));
    host.expect(!Shim::has_passed(Shim::deadline_after(hours::max())));
    Monitor<> monitor;
    for (const hours time : {hours(0), hours(-1), hours::min()}) {
      host.expect(Shim::has_passed(Shim::deadline_after(time)));
      host.expect(monitor.wait_alone(time) == Wake::timed_out);
    }
  }

  static void an_interrupt_ends_a_wait_and_stays_set(ContractHost host) {
    Monitor<> monitor;
    const auto wait_twice = [&] {
      host.expect(monitor.wait_alone(forever) == Wake::interrupted);
      host.expect(monitor.wait_alone(forever) == Wake::interrupted);
      host.expect(Thread::interrupted());
      host.expect(monitor.wait_alone(host.short_time) == Wake::timed_out);
    };
    Threads threads(host);
    threads.start(wait_twice).interrupt();
  }

  static void a_thread_can_be_interrupted_before_it_starts(ContractHost host) {
    auto thread = std::make_unique<Thread>([&] { host.expect(Thread::interrupted()); }, "early");
    host.expect(!thread->is_interrupted());
    thread->interrupt();
    host.expect(thread->is_interrupted() && !Thread::current().is_interrupted());
    Threads(host).start(std::move(thread));
  }

  static void a_thread_from_outside_can_be_interrupted(ContractHost host) {
    Thread& outsider = Thread::current();
    Threads threads(host);
    threads.start([&] { outsider.interrupt(); });
    host.expect(Monitor<>().wait_alone(forever) == Wake::interrupted);
    threads.group.join_all();
    outsider.interrupt(); // interrupts do not add up
    host.expect(Thread::interrupted());
    host.expect(!Thread::interrupted() && !outsider.is_interrupted());
  }

  static void a_thread_knows_itself_and_its_group(ContractHost host) {
    Thread* made = nullptr;
    typename Shim::ThreadGroup other;
    Threads threads(host);
    auto thread = std::make_unique<Thread>([&] {
      host.expect(&Thread::current() == made);
      host.expect(threads.group.contains_current() && !other.contains_current());
    });
    made = thread.get();
    threads.start(std::move(thread));
    host.expect(!threads.group.contains_current());
  }

  static void join_all_waits_for_threads_that_threads_started(ContractHost host) {
    int plain = 0;
    Threads threads(host);
    threads.start([&] { threads.start([&] { plain = 1; }); });
    Thread::current().interrupt();
    threads.group.join_all();
    host.expect(plain == 1);
    host.expect(Thread::interrupted());
  }

  static void two_threads_may_join_all(ContractHost host) {
    int plain = 0;
    Threads joined(host);
    joined.start([&] { plain = 1; });
    const auto join = [&] {
      joined.group.join_all();
      host.expect(plain == 1);
    };
    Threads joiners(host);
    joiners.start(join);
    join();
  }

  static void ids_are_unique_across_threads(ContractHost host) {
    TaskId theirs = TaskId::none;
    Threads threads(host);
    threads.start([&] { theirs = Shim::unique_id(); });
    const TaskId first = Shim::unique_id();
    const TaskId second = Shim::unique_id();
    threads.group.join_all();
    host.expect(first != second && first != theirs && second != theirs);
    host.expect(first != TaskId::none && second != TaskId::none && theirs != TaskId::none);
  }

public:
  static constexpr auto clauses = std::to_array<Clause>({
      {"atomics hold integers, enumerations and pointers",
       atomics_hold_integers_enumerations_and_pointers},
      {"one compare-and-set wins", one_compare_and_set_wins},
      {"atomics are sequentially consistent", atomics_are_sequentially_consistent},
      {"await sees a store and what came before", await_sees_a_store_and_what_came_before},
      {"a mutex excludes", excludes<typename Shim::Mutex, false>},
      {"a recursive mutex nests and excludes", excludes<typename Shim::RecursiveMutex, true>},
      {"notify_all wakes every waiter", notify_all_wakes_every_waiter<typename Shim::Mutex>},
      {"a condition works with a recursive mutex",
       notify_all_wakes_every_waiter<typename Shim::RecursiveMutex>},
      {"an interrupted waiter keeps no notification", a_leaver_keeps_no_notification<true>},
      {"a waiter that times out keeps no notification", a_leaver_keeps_no_notification<false>},
      {"a wait times out with the lock held", a_wait_times_out_with_the_lock_held},
      {"deadlines cover the extremes", deadlines_cover_the_extremes},
      {"an interrupt ends a wait and stays set", an_interrupt_ends_a_wait_and_stays_set},
      {"a thread can be interrupted before it starts",
       a_thread_can_be_interrupted_before_it_starts},
      {"a thread from outside can be interrupted", a_thread_from_outside_can_be_interrupted},
      {"a thread knows itself and its group", a_thread_knows_itself_and_its_group},
      {"join_all waits for threads that threads started",
       join_all_waits_for_threads_that_threads_started},
      {"two threads may join all", two_threads_may_join_all},
      {"ids are unique across threads", ids_are_unique_across_threads},
  });
};

} // namespace ctlpool::test
