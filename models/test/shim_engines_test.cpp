// Small programs with known answers, which every engine that replays from the start must get right.

#include <cppunit/extensions/HelperMacros.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>

#include "engine/native/search.hpp"
#include "engine/native/shim.hpp"
#include "engine/relacy/search.hpp"
#include "engine/relacy/shim.hpp"
#include "executor/test/shim_contract.hpp"
#include "test/expect.hpp"
#include "test/shim_runs.hpp"

namespace ctlpool::test {
namespace {

using engine::Exploration;
using engine::FaultKind;
using engine::Operation;
using engine::relacy::Scheduler;

template <Scheduler Which> struct OnRelacy {
  using Shim = engine::relacy::RelacyShim;
  static constexpr const char* passed = Which == Scheduler::full ? "every schedule" : "as asked";
  static Exploration explore(const engine::Program& program, Probe& probe,
                             engine::Settings settings) {
    if (!settings.runs) settings.runs = 2000;
    return engine::relacy::explore(Which, program, probe, settings);
  }
};

struct OnThreads {
  using Shim = engine::native::WatchedShim;
  static constexpr const char* passed = "as asked";
  static Exploration explore(const engine::Program& program, Probe& probe,
                             engine::Settings settings) {
    if (!settings.runs) settings.runs = 40;
    return engine::native::explore(program, probe, settings);
  }
};

Probe probe; // outlives the threads that a fault leaves behind

template <class Engine> class ShimEngineTest : public CppUnit::TestFixture {
  CPPUNIT_TEST_SUITE(ShimEngineTest);
  CPPUNIT_TEST(keeps_the_shim_contract);
  CPPUNIT_TEST(finds_a_lost_update);
  CPPUNIT_TEST(names_the_parties_to_a_deadlock);
  CPPUNIT_TEST(a_time_out_does_not_excuse_a_lost_wake_up);
  CPPUNIT_TEST(rest_comes_when_all_others_are_blocked);
  CPPUNIT_TEST(injects_as_many_spurious_wake_ups_as_asked);
  CPPUNIT_TEST(tries_each_choice);
  CPPUNIT_TEST(a_peek_passes_a_held_lock);
  CPPUNIT_TEST(each_thread_keeps_its_own_exception);
  CPPUNIT_TEST(an_escaping_exception_is_a_crash);
  CPPUNIT_TEST(uses_a_thread_slot_again);
  CPPUNIT_TEST(too_many_threads_cut_it_short);
  CPPUNIT_TEST(an_endless_run_cuts_it_short);
  CPPUNIT_TEST(limits_cut_it_short);
  CPPUNIT_TEST_SUITE_END();

  using Shim = typename Engine::Shim;
  using Counter = typename Shim::template Atomic<int>;
  using Mutex = typename Shim::Mutex;

  static constexpr std::uint64_t until_found = 100'000;
  engine::Settings settings_;
  int spurious_wakeups_ = 0;
  bool time_outs_are_progress_ = false;

  template <class Body> Exploration explore(Body body) {
    engine::Program program = program_of(body);
    program.spurious_wakeups = spurious_wakeups_;
    program.time_outs_are_progress = time_outs_are_progress_;
    return Engine::explore(program, probe, settings_);
  }

  static void expect(bool holds, const char* complaint) {
    const typename Shim::Section section;
    probe.expect(holds, complaint);
  }

  static void expect_pass(const Exploration& found) {
    CPPUNIT_ASSERT_EQUAL(std::string(Engine::passed), summary(found));
  }

  static void expect_fault(FaultKind kind, const Exploration& found) {
    CPPUNIT_ASSERT_MESSAGE(summary(found), found.fault && found.fault->kind == kind);
  }

  static std::set<int> first_values(const Exploration& found) {
    std::set<int> values;
    for (const engine::Outcome& outcome : found.outcomes) values.insert(outcome.front());
    return values;
  }

  static Wake wait_alone(Duration time) {
    Mutex mutex;
    typename Shim::Condition condition;
    std::unique_lock lock(mutex);
    return condition.wait(lock, Shim::deadline_after(time));
  }

  void keeps_the_shim_contract() {
    spurious_wakeups_ = 1;
    time_outs_are_progress_ = true;
    const ContractHost host{.expect = [](bool holds) { expect(holds, "the clause is broken"); },
                            .short_time = Shim::short_time()};
    for (const Clause& clause : ShimContract<Shim>::clauses) {
      CPPUNIT_ASSERT_EQUAL_MESSAGE(std::string(clause.name), std::string(Engine::passed),
                                   summary(explore([&] { clause.body(host); })));
    }
  }

  void finds_a_lost_update() {
    settings_.runs = until_found;
    const Exploration found = explore([] {
      Counter counter{0};
      const auto increment = [&] { counter.store(counter.load() + 1); };
      together<Shim>(increment, increment);
      expect(counter.load() == 2, "an update was lost");
    });
    CPPUNIT_ASSERT_EQUAL(std::string("fault: an update was lost"), summary(found));
    CPPUNIT_ASSERT_EQUAL(
        2L, std::ranges::count(probe.events, Operation::spawn, &engine::Event::operation));
  }

  void names_the_parties_to_a_deadlock() {
    settings_.runs = until_found;
    const Exploration found = explore([] {
      Mutex left;
      Mutex right;
      const auto lock_both = [](Mutex& first, Mutex& second) {
        const std::lock_guard outer(first);
        const std::lock_guard inner(second);
      };
      together<Shim>([&] { lock_both(left, right); }, [&] { lock_both(right, left); });
    });
    expect_fault(FaultKind::deadlock, found);
    const std::vector<engine::Party>& parties = found.fault->parties;
    CPPUNIT_ASSERT_EQUAL(std::size_t{3}, parties.size());
    CPPUNIT_ASSERT(parties[0].doing == engine::Doing::waits_for_thread);
    CPPUNIT_ASSERT(parties[1].holder == parties[2].thread);
    CPPUNIT_ASSERT(parties[2].holder == parties[1].thread);
    CPPUNIT_ASSERT(!parties[1].stack.empty());
  }

  void a_time_out_does_not_excuse_a_lost_wake_up() {
    expect_fault(FaultKind::deadlock, explore([] { wait_alone(std::chrono::hours(1)); }));
    time_outs_are_progress_ = true;
    expect_pass(explore([] { wait_alone(Shim::short_time()); }));
  }

  void rest_comes_when_all_others_are_blocked() {
    expect_pass(explore([] {
      Counter arrived{0};
      const auto arrive_and_wait = [&](Duration time) {
        arrived.add(1);
        wait_alone(time);
        wait_alone(forever);
      };
      Threads<Shim> threads;
      auto& untimed = threads.start([&] { arrive_and_wait(forever); });
      auto& timed = threads.start([&] { arrive_and_wait(Shim::short_time()); });
      Shim::await_rest();
      expect(arrived.load() == 2, "rest came early");
      untimed.interrupt();
      timed.interrupt();
    }));
  }

  void injects_as_many_spurious_wake_ups_as_asked() {
    time_outs_are_progress_ = true;
    const auto count_wake_ups = [] {
      int count = 0;
      while (wait_alone(Shim::short_time()) == Wake::notified) ++count;
      probe.record(0, count);
    };
    CPPUNIT_ASSERT(first_values(explore(count_wake_ups)) == std::set{0});
    spurious_wakeups_ = 2;
    CPPUNIT_ASSERT(first_values(explore(count_wake_ups)) == (std::set{0, 1, 2}));
  }

  void tries_each_choice() {
    const Exploration found = explore([] { probe.record(0, probe.control().choose(3)); });
    CPPUNIT_ASSERT(first_values(found) == (std::set{0, 1, 2}));
  }

  void a_peek_passes_a_held_lock() {
    struct Pair {
      Mutex mutex;
      Counter steps{0};
      int first = 0;
      int second = 0;
    };
    const auto look = [](void* argument) {
      Pair& pair = *static_cast<Pair*>(argument);
      const std::lock_guard lock(pair.mutex);
      const int first = pair.first;
      static_cast<void>(pair.steps.load());
      expect(first == pair.second, "a thread moved during a peek");
    };
    expect_pass(explore([&] {
      Pair pair;
      const std::lock_guard held(pair.mutex);
      together<Shim>(
          [&] {
            for (int round = 0; round < 3; ++round) pair.first = pair.second = pair.steps.add(1);
          },
          [&] { probe.control().peek(look, &pair); });
    }));
  }

  void each_thread_keeps_its_own_exception() {
    expect_pass(explore([] {
      Counter steps{0};
      const auto rethrow = [&](int mine) {
        try {
          try {
            throw mine;
          } catch (...) {
            steps.add(1);
            steps.add(1);
            throw;
          }
        } catch (int caught) {
          expect(caught == mine, "another thread's exception was rethrown");
        }
      };
      together<Shim>([&] { rethrow(1); }, [&] { rethrow(2); });
    }));
  }

  void an_escaping_exception_is_a_crash() {
    const Exploration found =
        explore([] { together<Shim>([] { throw std::runtime_error("out of ink"); }); });
    expect_fault(FaultKind::crash, found);
    expect_contains(found.fault->message, "out of ink");
  }

  void uses_a_thread_slot_again() {
    settings_.runs = 2;
    expect_pass(explore([] {
      for (int count = 0; count < 3 * engine::max_threads; ++count) together<Shim>([] {});
    }));
  }

  void too_many_threads_cut_it_short() {
    const Exploration found = explore([] {
      Threads<Shim> threads;
      for (int count = 0; count < engine::max_threads; ++count)
        threads.start([] { wait_alone(forever); });
    });
    expect_contains(summary(found), "thread slots");
  }

  void an_endless_run_cuts_it_short() {
    const Exploration found = explore([] {
      const Counter never_set{0};
      while (never_set.load() == 0) continue;
    });
    expect_contains(summary(found), "cut short by the depth limit");
  }

  void limits_cut_it_short() {
    const auto endless_choices = [] {
      for (int count = 0; count < 64; ++count) probe.control().choose(2);
    };
    const auto ended_by = [&](engine::Settings settings) {
      settings_ = std::move(settings);
      settings_.runs = UINT64_MAX;
      return summary(explore(endless_choices));
    };
    expect_contains(ended_by({.time_limit_seconds = 0.02}), "cut short by the time limit");
    expect_contains(ended_by({.memory_limit_bytes = 1}), "cut short by the memory limit");
    std::atomic<bool> cancelled{false};
    const auto cancel = [&](const engine::Progress& progress) { cancelled = progress.states > 0; };
    expect_contains(ended_by({.cancelled = &cancelled, .on_progress = cancel}),
                    "cut short by Ctrl-C");
  }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ShimEngineTest<OnRelacy<Scheduler::full>>);
CPPUNIT_TEST_SUITE_REGISTRATION(ShimEngineTest<OnRelacy<Scheduler::bound>>);
CPPUNIT_TEST_SUITE_REGISTRATION(ShimEngineTest<OnRelacy<Scheduler::random>>);
CPPUNIT_TEST_SUITE_REGISTRATION(ShimEngineTest<OnThreads>);

} // namespace
} // namespace ctlpool::test
