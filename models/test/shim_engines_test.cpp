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

constexpr std::uint64_t until_found = 100'000;

template <class Engine> struct Search {
  template <class Body> Exploration explore(Body body) {
    engine::Program program = program_of(body);
    program.spurious_wakeups = spurious_wakeups;
    program.time_outs_are_progress = time_outs_are_progress;
    return Engine::explore(program, probe, settings);
  }

  engine::Settings settings{};
  int spurious_wakeups = 0;
  bool time_outs_are_progress = false;
};

template <class Shim> void expect(bool holds, const char* complaint) {
  const typename Shim::Section section;
  probe.expect(holds, complaint);
}

template <class Engine> void expect_pass(const Exploration& found) {
  CPPUNIT_ASSERT_EQUAL(std::string(Engine::passed), summary(found));
}

void expect_fault(FaultKind kind, const Exploration& found) {
  CPPUNIT_ASSERT_MESSAGE(summary(found), found.fault && found.fault->kind == kind);
}

std::set<int> first_values(const Exploration& found) {
  std::set<int> values;
  for (const engine::Outcome& outcome : found.outcomes) values.insert(outcome.front());
  return values;
}

template <class Shim> Wake wait_alone(Duration time) {
  typename Shim::Mutex mutex;
  typename Shim::Condition condition;
  std::unique_lock lock(mutex);
  return condition.wait(lock, Shim::deadline_after(time));
}

class ShimEngineTest : public CppUnit::TestFixture {};

#define TEST_ON(space, Engine, name)                                                               \
  namespace space {                                                                                \
  CPPUNIT_TEST_FIXTURE(ShimEngineTest, name##_on_##space) { (name)(Search<Engine>()); }            \
  }

// Makes four tests of the body that follows, which sees Engine, Shim, Counter, Mutex and `search`.
#define TEST_ON_EACH_ENGINE(name)                                                                  \
  template <class Engine, class Shim = Engine::Shim, class Counter = Shim::template Atomic<int>,   \
            class Mutex = Shim::Mutex>                                                             \
  void name(Search<Engine> search);                                                                \
  TEST_ON(relacy_full, OnRelacy<Scheduler::full>, name)                                            \
  TEST_ON(relacy_bound, OnRelacy<Scheduler::bound>, name)                                          \
  TEST_ON(relacy_random, OnRelacy<Scheduler::random>, name)                                        \
  TEST_ON(real_threads, OnThreads, name)                                                           \
  template <class Engine, class Shim, class Counter, class Mutex> void name(Search<Engine> search)

TEST_ON_EACH_ENGINE(keeps_the_shim_contract) {
  search.spurious_wakeups = 1;
  search.time_outs_are_progress = true;
  const ContractHost host{.expect = [](bool holds) { expect<Shim>(holds, "the clause is broken"); },
                          .short_time = Shim::short_time()};
  for (const Clause& clause : ShimContract<Shim>::clauses) {
    CPPUNIT_ASSERT_EQUAL_MESSAGE(std::string(clause.name), std::string(Engine::passed),
                                 summary(search.explore([&] { clause.body(host); })));
  }
}

TEST_ON_EACH_ENGINE(finds_a_lost_update) {
  search.settings.runs = until_found;
  const Exploration found = search.explore([] {
    Counter counter{0};
    const auto increment = [&] { counter.store(counter.load() + 1); };
    together<Shim>(increment, increment);
    expect<Shim>(counter.load() == 2, "an update was lost");
  });
  CPPUNIT_ASSERT_EQUAL(std::string("fault: an update was lost"), summary(found));
  CPPUNIT_ASSERT_EQUAL(
      2L, std::ranges::count(probe.events, Operation::spawn, &engine::Event::operation));
}

TEST_ON_EACH_ENGINE(names_the_parties_to_a_deadlock) {
  search.settings.runs = until_found;
  const Exploration found = search.explore([] {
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

TEST_ON_EACH_ENGINE(a_time_out_does_not_excuse_a_lost_wake_up) {
  expect_fault(FaultKind::deadlock,
               search.explore([] { wait_alone<Shim>(std::chrono::hours(1)); }));
  search.time_outs_are_progress = true;
  expect_pass<Engine>(search.explore([] { wait_alone<Shim>(Shim::short_time()); }));
}

TEST_ON_EACH_ENGINE(rest_comes_when_all_others_are_blocked) {
  expect_pass<Engine>(search.explore([] {
    Counter arrived{0};
    const auto arrive_and_wait = [&](Duration time) {
      arrived.add(1);
      wait_alone<Shim>(time);
      wait_alone<Shim>(forever);
    };
    Threads<Shim> threads;
    auto& untimed = threads.start([&] { arrive_and_wait(forever); });
    auto& timed = threads.start([&] { arrive_and_wait(Shim::short_time()); });
    Shim::await_rest();
    expect<Shim>(arrived.load() == 2, "rest came early");
    untimed.interrupt();
    timed.interrupt();
  }));
}

TEST_ON_EACH_ENGINE(injects_as_many_spurious_wake_ups_as_asked) {
  search.time_outs_are_progress = true;
  const auto count_wake_ups = [] {
    int count = 0;
    while (wait_alone<Shim>(Shim::short_time()) == Wake::notified) ++count;
    probe.record(0, count);
  };
  CPPUNIT_ASSERT(first_values(search.explore(count_wake_ups)) == std::set{0});
  search.spurious_wakeups = 2;
  CPPUNIT_ASSERT(first_values(search.explore(count_wake_ups)) == (std::set{0, 1, 2}));
}

TEST_ON_EACH_ENGINE(tries_each_choice) {
  const Exploration found = search.explore([] { probe.record(0, probe.control().choose(3)); });
  CPPUNIT_ASSERT(first_values(found) == (std::set{0, 1, 2}));
}

TEST_ON_EACH_ENGINE(a_peek_passes_a_held_lock) {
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
    expect<Shim>(first == pair.second, "a thread moved during a peek");
  };
  expect_pass<Engine>(search.explore([&] {
    Pair pair;
    const std::lock_guard held(pair.mutex);
    together<Shim>(
        [&] {
          for (int round = 0; round < 3; ++round) pair.first = pair.second = pair.steps.add(1);
        },
        [&] { probe.control().peek(look, &pair); });
  }));
}

TEST_ON_EACH_ENGINE(each_thread_keeps_its_own_exception) {
  expect_pass<Engine>(search.explore([] {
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
        expect<Shim>(caught == mine, "another thread's exception was rethrown");
      }
    };
    together<Shim>([&] { rethrow(1); }, [&] { rethrow(2); });
  }));
}

TEST_ON_EACH_ENGINE(an_escaping_exception_is_a_crash) {
  const Exploration found =
      search.explore([] { together<Shim>([] { throw std::runtime_error("out of ink"); }); });
  expect_fault(FaultKind::crash, found);
  expect_contains(found.fault->message, "out of ink");
}

TEST_ON_EACH_ENGINE(uses_a_thread_slot_again) {
  search.settings.runs = 2;
  expect_pass<Engine>(search.explore([] {
    for (int count = 0; count < 3 * engine::max_threads; ++count) together<Shim>([] {});
  }));
}

TEST_ON_EACH_ENGINE(too_many_threads_cut_it_short) {
  const Exploration found = search.explore([] {
    Threads<Shim> threads;
    for (int count = 0; count < engine::max_threads; ++count)
      threads.start([] { wait_alone<Shim>(forever); });
  });
  expect_contains(summary(found), "thread slots");
}

TEST_ON_EACH_ENGINE(an_endless_run_cuts_it_short) {
  const Exploration found = search.explore([] {
    const Counter never_set{0};
    while (never_set.load() == 0) continue;
  });
  expect_contains(summary(found), "cut short by the depth limit");
}

TEST_ON_EACH_ENGINE(limits_cut_it_short) {
  const auto endless_choices = [] {
    for (int count = 0; count < 64; ++count) probe.control().choose(2);
  };
  const auto ended_by = [&](engine::Settings settings) {
    search.settings = std::move(settings);
    search.settings.runs = UINT64_MAX;
    return summary(search.explore(endless_choices));
  };
  expect_contains(ended_by({.time_limit_seconds = 0.02}), "cut short by the time limit");
  expect_contains(ended_by({.memory_limit_bytes = 1}), "cut short by the memory limit");
  std::atomic<bool> cancelled{false};
  const auto cancel = [&](const engine::Progress& progress) { cancelled = progress.states > 0; };
  expect_contains(ended_by({.cancelled = &cancelled, .on_progress = cancel}),
                  "cut short by Ctrl-C");
}

} // namespace
} // namespace ctlpool::test
