#include "scenario/parser.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace scenario;

const std::string timers = R"([pool]
core = 0
max = 2
queue = "delay"
keep_alive = true
continue_periodic = true
execute_delayed = false
remove_on_cancel = true

[clients]
A = ["schedule a 2", "schedule_at_fixed_rate p 0 3", "schedule_with_fixed_delay q 4 1", "get q"]
B = ["continue_periodic off", "execute_delayed on", "remove_on_cancel off", "resize 1 3"]

[tasks]
p = ["throw_on_run 3", "purge"]
q = ["throw"]
)";

const std::string companions = R"([pool]
core = 1
max = 1
queue = "priority"
capacity = 2
policy = "block"
keep_alive = true
block_timeout = 3

[clients]
A = ["execute a priority -2", "submit_to_service b priority 7", "cancel b", "take_completed"]
)";

/// The steps are on line 6.
std::string error_with(const std::string& queue, const std::string& steps,
                       const std::string& tasks = "") {
  return error_of([&] {
    parse("[pool]\ncore = 1\nmax = 1\nqueue = '" + queue + "'\n[clients]\nA = [" + steps +
              "]\n[tasks]\n" + tasks,
          "x.toml");
  });
}

std::string error_in_pool(const std::string& keys) {
  return error_of([&] { parse("[pool]\ncore = 1\n" + keys + "\n[clients]\nA = []", "x.toml"); });
}

struct ExtendedParserTest : CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, reads_timers_and_priorities) {
  const Scenario read = parse(timers, "x");
  CPPUNIT_ASSERT(
      (read.clients.at(0).steps.at(1) == Step{Action::schedule_at_fixed_rate, 1, {0, 3}}));
  CPPUNIT_ASSERT((read.clients.at(1).steps.at(3) == Step{Action::resize, 1, {3}}));
  CPPUNIT_ASSERT(read.pool.continue_periodic && !read.pool.execute_delayed);
  CPPUNIT_ASSERT_EQUAL(-2, parse(companions, "x").clients.at(0).steps.at(0).priority);
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, writes_what_it_read) {
  CPPUNIT_ASSERT_EQUAL(timers, to_toml(parse(timers, "x")));
  CPPUNIT_ASSERT_EQUAL(companions, to_toml(parse(companions, "x")));
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, knows_which_model_a_scenario_needs) {
  const auto with = [](const std::string& step) {
    return parse("[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['" + step + "']", "x");
  };
  for (const char* const step : {"submit a -> ok", "resize 1 1", "rest"})
    CPPUNIT_ASSERT_MESSAGE(step, !is_extended(with(step)));
  for (const char* const step : {"await within 0", "pool_size", "invoke_all"})
    CPPUNIT_ASSERT_MESSAGE(step, is_extended(with(step)));
  CPPUNIT_ASSERT(is_extended(with("submit_to_service a")) && is_extended(parse(timers, "x")));
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, refuses_keys_that_do_not_go_together) {
  expect_contains(error_in_pool("queue = 'delay'"), "no error");
  expect_contains(error_in_pool("queue = 'delay'\ncapacity = 1"), "x.toml:4: a delay queue has no");
  expect_contains(error_in_pool("queue = 'delay'\npolicy = 'block'"), "x.toml:4: 'policy' must");
  expect_contains(error_in_pool("max = 1\nremove_on_cancel = true"),
                  "x.toml:4: 'remove_on_cancel'");
  expect_contains(error_in_pool("max = 1\nblock_timeout = 1"), "needs policy = \"block\"");
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, refuses_steps_that_the_pool_lacks) {
  expect_contains(error_with("linked", "'schedule a 1'"), "x.toml:6: 'schedule a 1': that needs");
  expect_contains(error_with("linked", "'execute_delayed on'"), "queue = \"delay\"");
  expect_contains(error_with("delay", "'submit a priority 1'"), "queue = \"priority\"");
  expect_contains(error_with("linked", "'take_completed'"),
                  "x.toml:6: 'take_completed' would wait");
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, refuses_bad_numbers) {
  expect_contains(error_with("delay", "'schedule a'"), "takes a task name and a delay");
  expect_contains(error_with("delay", "'schedule a 5ms'"), "'5ms' is not a number from 0 to 9");
  expect_contains(error_with("delay", "'schedule_at_fixed_rate p 1 0'"), "from 1 to 9");
  expect_contains(error_with("priority", "'submit a priority'"), "'priority' takes one number");
  expect_contains(error_with("linked", "'resize 1'"), "takes a core size and a maximum");
}

CPPUNIT_TEST_FIXTURE(ExtendedParserTest, keeps_periodic_tasks_finite) {
  const std::string periodic = "'schedule_with_fixed_delay p 0 1'";
  expect_contains(error_with("delay", periodic),
                  "x.toml:6: the periodic task 'p' could run without");
  expect_contains(error_with("delay", periodic, "p = ['execute a', 'throw']"),
                  "x.toml:8: the peri");
  expect_contains(error_with("delay", periodic, "p = ['throw_on_run 8']"), "from 1 to 7");
  expect_contains(error_with("delay", "'schedule a 1'", "a = ['throw_on_run 1']"),
                  "only a periodic");
  expect_contains(error_with("delay", "'get a', 'schedule a 1'"), "before 'schedule a'");
}

} // namespace
} // namespace ctlpool::test
