// What is particular to Relacy's schedulers: exact counts, bounds, seeds and replay.

#include <cppunit/extensions/HelperMacros.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "engine/relacy/search.hpp"
#include "engine/relacy/shim.hpp"
#include "test/expect.hpp"
#include "test/shim_runs.hpp"

namespace ctlpool::test {
namespace {

using engine::Exploration;
using engine::FaultKind;
using engine::relacy::Scheduler;
using Shim = engine::relacy::RelacyShim;
using Counter = Shim::Atomic<int>;

class RelacySearchTest : public CppUnit::TestFixture {
protected:
  Probe probe_;

  template <class Body>
  Exploration explore(Body body, Scheduler scheduler = Scheduler::full,
                      const engine::Settings& settings = {}) {
    return engine::relacy::explore(scheduler, program_of(body), probe_, settings);
  }

  /// Three threads of three steps each, whose outcome is the order of those steps.
  Exploration interleave(Scheduler scheduler, const engine::Settings& settings = {}) {
    const auto body = [this] {
      Counter turn{0};
      const auto steps_of = [&](int thread) {
        return [&, thread] {
          for (int step = 0; step < 3; ++step) probe_.record(turn.add(1), thread);
        };
      };
      together<Shim>(steps_of(1), steps_of(2), steps_of(3));
    };
    return explore(body, scheduler, settings);
  }
};

CPPUNIT_TEST_FIXTURE(RelacySearchTest, the_full_search_runs_each_interleaving_once) {
  const Exploration found = interleave(Scheduler::full);
  CPPUNIT_ASSERT_EQUAL(std::uint64_t{1680}, found.states); // 9! / (3! 3! 3!)
  CPPUNIT_ASSERT_EQUAL(std::size_t{1680}, found.outcomes.size());
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_bound_admits_exactly_its_preemptions) {
  const auto preemptions = [](const engine::Outcome& order) {
    int switches = 0;
    for (int step = 1; step < 9; ++step) switches += order.at(step) != order.at(step - 1) ? 1 : 0;
    return switches - 2; // two come free, when a thread ends
  };
  const std::vector<engine::Outcome> all = interleave(Scheduler::full).outcomes;
  for (const int bound : {0, 1, 2, 4}) {
    std::vector<engine::Outcome> within = all;
    std::erase_if(within, [&](const auto& order) { return preemptions(order) > bound; });
    CPPUNIT_ASSERT(!within.empty() && within.size() < all.size());
    CPPUNIT_ASSERT(interleave(Scheduler::bound, {.bound = bound}).outcomes == within);
  }
  CPPUNIT_ASSERT(interleave(Scheduler::bound).outcomes ==
                 interleave(Scheduler::bound, {.bound = 2}).outcomes);
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_seed_decides_the_sample) {
  const auto sample = [this](std::uint64_t seed) {
    return interleave(Scheduler::random, {.runs = 50, .seed = seed});
  };
  CPPUNIT_ASSERT_EQUAL(std::uint64_t{50}, sample(7).states);
  CPPUNIT_ASSERT(sample(7).outcomes == sample(7).outcomes);
  CPPUNIT_ASSERT(sample(7).outcomes != sample(8).outcomes);
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, an_atomic_that_is_never_written_costs_nothing) {
  const Exploration found = explore([] {
    const Counter setting{5};
    const auto read_twice = [&] { static_cast<void>(setting.load() + setting.load()); };
    together<Shim>(read_twice, read_twice);
  });
  CPPUNIT_ASSERT_EQUAL(std::uint64_t{2}, found.states); // who starts first
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_rare_write_is_not_missed) {
  const Exploration found = explore([this] {
    Counter setting{0};
    together<Shim>(
        [&] {
          const int first = setting.load();
          probe_.expect(first == setting.load(), "it changed between two reads");
        },
        [&] {
          if (probe_.control().choose(9) == 8) setting.store(1);
        });
  });
  CPPUNIT_ASSERT_EQUAL(std::string("fault: it changed between two reads"), summary(found));
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, notify_one_may_wake_any_waiter) {
  const Exploration found = explore([this] {
    Shim::Mutex mutex;
    Shim::Condition condition;
    int woken = 0;
    Threads<Shim> threads;
    for (const int waiter : {1, 2}) {
      threads.start([&, waiter] {
        std::unique_lock lock(mutex);
        condition.wait(lock, Shim::deadline_after(forever));
        probe_.record(woken++, waiter);
        condition.notify_one();
      });
      Shim::await_rest();
    }
    const std::lock_guard lock(mutex);
    condition.notify_one();
  });
  CPPUNIT_ASSERT_EQUAL(std::size_t{2}, found.outcomes.size());
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_withheld_time_out_is_not_every_schedule) {
  const Exploration found = explore([] {
    Shim::Mutex mutex;
    Shim::Condition condition;
    Threads<Shim> threads;
    Shim::Thread& poller = threads.start([&] {
      std::unique_lock lock(mutex);
      while (condition.wait(lock, Shim::deadline_after(Shim::short_time())) == Wake::timed_out)
        continue;
    });
    poller.interrupt();
  });
  expect_contains(summary(found), "cut short by the budget of 12 time-outs");
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_fault_is_traced_once) {
  for (const Scheduler scheduler : {Scheduler::full, Scheduler::bound, Scheduler::random}) {
    probe_.traced_runs = 0;
    const auto body = [this] {
      Counter counter{40};
      together<Shim>([&] { counter.add(2); },
                     [&] { probe_.expect(counter.load() == 40, "it was seen"); });
    };
    CPPUNIT_ASSERT_EQUAL(std::string("fault: it was seen"), summary(explore(body, scheduler)));
    CPPUNIT_ASSERT_EQUAL(1, probe_.traced_runs);
    const engine::Event& last = probe_.events.back();
    CPPUNIT_ASSERT(last.thread == 2 && last.operation == engine::Operation::load);
    CPPUNIT_ASSERT(last.before == 42 && last.stack.size() > 3);
  }
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, a_fault_that_does_not_recur_is_no_verdict) {
  int runs = 0;
  const Exploration found = explore([&] { probe_.expect(++runs > 1, "only once"); });
  expect_contains(summary(found), "cut short by a fault that did not recur");
}

CPPUNIT_TEST_FIXTURE(RelacySearchTest, finds_misuse_of_its_objects) {
  const auto expect_fault = [this](FaultKind kind, auto body) {
    const Exploration found = explore(body);
    CPPUNIT_ASSERT_MESSAGE(summary(found), found.fault && found.fault->kind == kind);
  };
  expect_fault(FaultKind::use_after_free, [] {
    std::optional<Counter> counter(std::in_place, 0);
    Counter& seen = *counter;
    together<Shim>([&] { seen.add(1); }, [&] { counter.reset(); });
  });
  expect_fault(FaultKind::leak, [] {
    alignas(Counter) std::array<std::byte, sizeof(Counter)> storage{};
    new (storage.data()) Counter(0);
  });
  expect_fault(FaultKind::crash, [] { Shim::Mutex().unlock(); });
}

} // namespace
} // namespace ctlpool::test
