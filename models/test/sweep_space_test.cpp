#include <algorithm>
#include <set>

#include "properties/sweep/ending.hpp"
#include "properties/sweep/space.hpp"
#include "scenario/parser.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace sweep;

/// `rest` may go on with keys of the pool, and then has the scripts.
Scenario read(const std::string& rest, const std::string& sizes = "core = 1\nmax = 1\n") {
  return scenario::parse("[pool]\n" + sizes + rest, "test.toml");
}

/// The same for scenarios that differ only in the names and order of clients and tasks.
std::string key_of(const Scenario& scenario) {
  Scenario renamed = scenario_of(shape_of(scenario));
  renamed.pool = scenario.pool;
  renamed.faults = scenario.faults;
  return to_toml(renamed);
}

bool has(const Level& level, const Scenario& scenario) {
  for (std::uint64_t index = 0; index < level.count(); ++index) {
    if (key_of(level.at(index)) == key_of(scenario)) return true;
  }
  return false;
}

Scope scope_of(int size, std::initializer_list<Action> actions) {
  Scope scope{.size = size, .actions = 0};
  for (const Action action : actions) scope.actions.set(static_cast<std::size_t>(action));
  return scope;
}

struct SweepSpaceTest : CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, each_scenario_comes_once_has_its_size_and_parses) {
  std::set<std::string> seen;
  for (const Level& level : levels_of({.size = 3})) {
    for (std::uint64_t index = 0; index < level.count(); ++index) {
      const std::string text = to_toml(level.at(index));
      const Scenario parsed = scenario::parse(text, "test.toml");
      CPPUNIT_ASSERT_EQUAL_MESSAGE(text, level.size(), size_of(parsed));
      CPPUNIT_ASSERT_MESSAGE(text, seen.insert(key_of(parsed)).second);
    }
  }
  CPPUNIT_ASSERT_EQUAL(std::size_t{18 + 301 + 3097}, seen.size());
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, counts_agree_with_a_count_on_paper) {
  const std::vector<Level> levels = levels_of(scope_of(2, {Action::execute}));
  // Core 0 or 1, with an unbounded queue or with a synchronous one and four policies.
  CPPUNIT_ASSERT_EQUAL(std::uint64_t{2 * 5}, levels[0].count());
  const std::uint64_t two_tasks = 2 * 2 * (5 + 4); // one client or two; now an array can fill
  const std::uint64_t two_workers = 3 * 5;
  const std::uint64_t core_timeout = 2 * 5;
  const std::uint64_t failed_start = 2 * 2 * 4;
  CPPUNIT_ASSERT_EQUAL(two_tasks + two_workers + core_timeout + failed_start, levels[1].count());
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, holds_scenarios_of_every_kind) {
  const auto expect_at = [](int size, std::initializer_list<Action> steps, const Scenario& one) {
    CPPUNIT_ASSERT_MESSAGE(to_toml(one), has(levels_of(scope_of(size, steps)).back(), one));
  };
  for (const std::string_view policy : scenario::basic_policy_names)
    expect_at(4, {Action::execute, Action::shutdown},
              read("queue = 'array'\ncapacity = 1\npolicy = '" + std::string(policy) +
                   "'\n[clients]\nY = ['execute z', 'shutdown']\nX = ['execute y', 'execute x']"));
  expect_at(4, {Action::submit, Action::cancel_interrupt, Action::wait_interrupt},
            read("[clients]\nA = ['submit a']\nB = ['cancel_interrupt a']\n"
                 "[tasks]\na = ['wait_interrupt']"));
  expect_at(4, {Action::execute, Action::raise},
            read("[clients]\nA = ['execute a']\n[tasks]\na = ['execute b']\nb = ['throw']"));
  expect_at(5, {Action::set_core, Action::set_max},
            read("[clients]\nA = ['set_core 2']\nB = ['set_max 1']", "core = 1\nmax = 2\n"));
  expect_at(3, {Action::execute},
            read("[clients]\nA = ['execute a']\n[faults]\nspurious_wakeup = 1"));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, symmetric_scenarios_share_a_shape) {
  const auto shape = [](const std::string& scripts) {
    return shape_of(read("[clients]\n" + scripts));
  };
  const std::string first = shape("A = ['submit a', 'get a']\nB = ['submit b']");
  CPPUNIT_ASSERT(first == shape("A = ['submit q']\nB = ['submit p', 'get p']"));
  CPPUNIT_ASSERT(first != shape("A = ['submit a', 'get b']\nB = ['submit b']"));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, a_step_takes_its_task_with_it) {
  const Scenario before = read("[clients]\nA = ['submit x', 'execute y']\nB = ['get x', "
                               "'remove z']\n[tasks]\nx = ['execute z']\ny = ['throw']");
  CPPUNIT_ASSERT_EQUAL(to_toml(read("[clients]\nA = ['execute a']\n[tasks]\na = ['throw']")),
                       to_toml(without_step(before, {0, 0})));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, keeps_waits_that_any_pool_ends) {
  for (const char* const text : {
           "[clients]\nA = ['await']\nB = ['execute a', 'shutdown']",
           "[clients]\nA = ['submit a']\nB = ['get a']",
           "[clients]\nA = ['submit a', 'open g', 'get a']\n[tasks]\na = ['wait g']",
           "[clients]\nA = ['execute a', 'shutdown_now']\n[tasks]\na = ['wait_interrupt']",
           "[clients]\nA = ['execute a']\n[tasks]\na = ['execute b']\n[faults]\nthread_start = 1",
       })
    CPPUNIT_ASSERT_MESSAGE(text, must_end(read(text)));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, sets_aside_waits_that_a_correct_pool_may_not_end) {
  const std::string waits = "[tasks]\na = ['wait g']\n";
  for (const std::string& text : std::vector<std::string>{
           "[clients]\nA = ['await', 'shutdown']",
           "[clients]\nA = ['execute a', 'shutdown']\n[tasks]\na = ['await']",
           "[clients]\nA = ['execute a', 'await']\n[tasks]\na = ['shutdown']",
           "[clients]\nA = ['execute a']\n[tasks]\na = ['submit b', 'get b']",
           "[clients]\nA = ['execute a', 'execute b']\n" + waits + "b = ['open g']",
           "[clients]\nA = ['execute a', 'submit b', 'get b', 'open g']\n" + waits,
           "policy = 'caller-runs'\n[clients]\nA = ['execute a', 'open g']\n" + waits,
           "[faults]\nthread_start = 2\n[clients]\nA = ['execute a', 'open g']\n" + waits,
           "[clients]\nA = ['execute a', 'shutdown']\n[tasks]\na = ['wait_interrupt']",
       })
    CPPUNIT_ASSERT_MESSAGE(text, !must_end(read(text)));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, counts_on_no_cancel_that_an_interrupt_may_skip) {
  const auto ends = [](const std::string& clients, const std::string& task) {
    return must_end(read("[clients]\n" + clients + "\n[tasks]\na = [" + task + "]"));
  };
  for (const char* const wait : {"'wait_interrupt'", "'wait_stop'"}) {
    CPPUNIT_ASSERT(!ends("A = ['submit a']\nB = ['interrupt_self', 'cancel_interrupt a']", wait));
    CPPUNIT_ASSERT(ends("A = ['submit a']\nB = ['cancel_interrupt a', 'interrupt_self']", wait));
    CPPUNIT_ASSERT(ends("A = ['submit a', 'interrupt_self', 'cancel_interrupt a']", wait));
  }
  CPPUNIT_ASSERT(!ends("A = ['submit a']", "'interrupt_self', 'cancel_interrupt a', 'wait_stop'"));
  CPPUNIT_ASSERT(ends("A = ['submit a']", "'cancel_interrupt a', 'wait_stop'"));
}

CPPUNIT_TEST_FIXTURE(SweepSpaceTest, a_task_that_its_caller_may_run_waits_in_close) {
  const std::string scripts = "[clients]\nA = ['execute a', 'open g']\nB = ['execute b']\n"
                              "[tasks]\na = ['close']\nb = ['wait g']";
  CPPUNIT_ASSERT(must_end(read(scripts)));
  CPPUNIT_ASSERT(!must_end(read("policy = 'caller-runs'\n" + scripts)));
}

} // namespace
} // namespace ctlpool::test
