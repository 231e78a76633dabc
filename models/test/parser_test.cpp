#include "scenario/parser.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace scenario;

const std::string pool = "[pool]\ncore = 1\nmax = 2\n";
const std::string clients = pool + "[clients]\n"; // the next line is the fifth
const std::string one_task = clients + "A = ['execute a']\n";

const std::string everything = R"([pool]
core = 1
max = 2
queue = "array"
capacity = 3
policy = "discard-oldest"
keep_alive = false
core_timeout = true

[clients]
Z = ["execute b", "submit a", "get a", "cancel a", "cancel_interrupt a", "remove b", "purge"]
A = ["set_core 0", "set_max 7", "core_timeout on", "core_timeout off", "prestart", "prestart_all"]
B = ["open g", "shutdown", "shutdown_now", "await"]

[tasks]
b = ["wait g", "execute c", "wait_interrupt", "interrupt_self", "throw"]

[faults]
thread_start = 1
spurious_wakeup = 2

[expect]
verdict = "verified"
reaches = [
  { a = "cancelled", c = "none" },
]
)";

std::string error_in(const std::string& text) {
  return error_of([&] { parse(text, "x.toml"); });
}

std::string repeat(const std::string& before, const std::string& after, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += before + std::to_string(i) + after;
  return text;
}

struct ParserTest : CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(ParserTest, reads_every_key) {
  const Scenario read = parse(everything, "folder/all.toml");
  CPPUNIT_ASSERT_EQUAL(std::string("all"), read.name);
  CPPUNIT_ASSERT(read.pool.core == 1 && read.pool.max == 2 && read.pool.capacity == 3);
  CPPUNIT_ASSERT(read.pool.queue == QueueKind::array);
  CPPUNIT_ASSERT(read.pool.policy == Policy::discard_oldest);
  CPPUNIT_ASSERT(!read.pool.keep_alive && read.pool.core_timeout);
  CPPUNIT_ASSERT(read.clients.at(0).name == "Z" && read.tasks.at(2).name == "c");
  CPPUNIT_ASSERT((read.clients.at(0).steps.at(2) == Step{Action::get, 1}));
  CPPUNIT_ASSERT((read.clients.at(1).steps.at(1) == Step{Action::set_max, 7}));
  CPPUNIT_ASSERT((read.clients.at(1).steps.at(2) == Step{Action::core_timeout, 1}));
  CPPUNIT_ASSERT(read.faults.thread_start == 1 && read.faults.spurious_wakeup == 2);
  CPPUNIT_ASSERT(read.expect->reaches.at(0).at("a") == Fate::cancelled);
}

CPPUNIT_TEST_FIXTURE(ParserTest, writes_what_it_read) {
  CPPUNIT_ASSERT_EQUAL(everything, to_toml(parse(everything, "x")));
  const std::string violation = "[expect]\nverdict = \"violated\"\nproperty = \"no-deadlock\"\n";
  expect_contains(to_toml(parse(one_task + violation, "x")), violation);
}

CPPUNIT_TEST_FIXTURE(ParserTest, has_the_documented_defaults) {
  const Scenario read = parse(one_task, "x");
  CPPUNIT_ASSERT(read.pool.queue == QueueKind::linked && !read.pool.capacity);
  CPPUNIT_ASSERT(read.pool.policy == Policy::abort && read.pool.keep_alive);
  CPPUNIT_ASSERT(!read.pool.core_timeout && !read.expect && read.tasks.at(0).steps.empty());
}

CPPUNIT_TEST_FIXTURE(ParserTest, reads_files_as_people_save_them) {
  const std::string untidy = "\xEF\xBB\xBF\r\n[Pool] \r\nCORE=1\r\n\r\n  Max = 2\r\nqueue = "
                             "' Linked '\r\n[CLIENTS]\r\nA = [' Execute \t a ',]";
  CPPUNIT_ASSERT_EQUAL(to_toml(parse(one_task, "x")), to_toml(parse(untidy, "x")));
  expect_contains(error_in(pool + "Core = 2\n"), "x.toml:4: 'core' is given twice");
  expect_contains(error_in("\xFF\xFE["), "UTF-16");
  expect_contains(error_in("# old Mac\r[pool]\r"), "CR alone");
}

CPPUNIT_TEST_FIXTURE(ParserTest, suggests_the_nearest_word) {
  expect_contains(error_in(pool + "polcy = 'abort'"),
                  "x.toml:4: unknown [pool] key 'polcy'; did you mean 'policy'?");
  expect_contains(error_in(pool + "policy = 'caller_runs'"), "did you mean 'caller-runs'?");
  expect_contains(error_in(pool + "queue = 'stack'"), "one of: array, linked, synchronous");
  expect_contains(error_in(pool + "[client]"), "x.toml:4: unknown section 'client'; did you");
  expect_contains(error_in(clients + "A = [\n'purge',\n'shutdownNow']"),
                  "x.toml:7: unknown step 'shutdownNow'; did you mean 'shutdown_now'?");
  expect_contains(error_in(clients + "A = ['await_termination']"), "did you mean 'await'?");
  expect_contains(error_in(clients + "A = ['submit job', 'get Job']"), "did you mean 'job'?");
  expect_contains(error_in(clients + "A = ['open go', 'wait og']"), "did you mean 'go'");
  expect_contains(error_in(one_task + "[expect]\nreaches = [{a = 'run'}]"), "mean 'ran'?");
}

CPPUNIT_TEST_FIXTURE(ParserTest, refuses_impossible_pools) {
  expect_contains(error_in(""), "x.toml: there is no [pool]");
  expect_contains(error_in("[pool]\nmax = 1\ncore = 2"), "x.toml:3: core (2) is above max (1)");
  expect_contains(error_in("[pool]\ncore = 0\nmax = 0"), "'max' must be a whole number from 1");
  expect_contains(error_in("[pool]\ncore = '1'"), "x.toml:2: 'core' must be a whole number");
  expect_contains(error_in("[pool]\ncore = 1"), "x.toml:1: [pool] needs 'max'");
  expect_contains(error_in(pool + "queue = 'array'"), "x.toml:4: an array queue needs");
  expect_contains(error_in(pool + "queue = 'synchronous'\ncapacity = 1"), "has no capacity");
  expect_contains(error_in(pool + "keep_alive = 60"), "true or false");
  expect_contains(error_in(pool + "queue = array"), "x.toml:4: not valid TOML at 'queue = array'");
  expect_contains(error_in(clients + "A = [“purge”]"), "needs straight quotes");
  expect_contains(error_in(clients), "lists no client");
}

CPPUNIT_TEST_FIXTURE(ParserTest, refuses_malformed_steps) {
  expect_contains(error_in(clients + "A = 'purge'"), "must be a list of steps");
  expect_contains(error_in(clients + "A = [' ']"), "a step is empty");
  expect_contains(error_in(clients + "A = ['execute']"), "takes one task name");
  expect_contains(error_in(clients + "A = ['await 5']"), "takes no argument");
  expect_contains(error_in(clients + "A = ['set_core 1.5']"), "'1.5' is not a number");
  expect_contains(error_in(clients + "A = ['set_max 99999999999']"), "is not a number");
  expect_contains(error_in(clients + "A = ['execute <a>']"), "is not a name");
  expect_contains(error_in(clients + "A = ['throw', 'purge']"), "would never run");
  expect_contains(error_in(clients + "main = []"), "another thread");
}

CPPUNIT_TEST_FIXTURE(ParserTest, hands_each_task_over_once) {
  expect_contains(error_in(one_task + "B = ['submit a']"), "x.toml:6: task 'a' is handed");
  expect_contains(error_in(one_task + "[tasks]\na = ['execute a']"), "twice, first on line 5");
  expect_contains(error_in(one_task + "[tasks]\nb = []"), "x.toml:7: no step that can run");
  expect_contains(error_in(one_task + "[tasks]\nb = ['execute c']\nc = ['execute b']"),
                  "unknown task 'b'");
}

CPPUNIT_TEST_FIXTURE(ParserTest, refuses_a_future_that_cannot_exist_yet) {
  const std::string_view early = "can only come before 'submit a'";
  expect_contains(error_in(one_task + "B = ['get a']"), "needs a future");
  expect_contains(error_in(clients + "A = ['cancel a', 'submit a']"), early);
  expect_contains(error_in(clients + "A = ['get a', 'submit b']\nB = ['get b', 'submit a']"),
                  early);
  expect_contains(error_in(clients + "A = ['get a', 'execute t']\n[tasks]\nt = ['submit a']"),
                  early);
  expect_contains(error_in(clients + "A = ['get a']\nB = ['submit a']"), "no error");
}

CPPUNIT_TEST_FIXTURE(ParserTest, refuses_contradictory_expectations) {
  const std::string expect = one_task + "[expect]\n";
  expect_contains(error_in(expect + "verdict = 'violated'"), "must name its 'property'");
  expect_contains(error_in(expect + "property = 'no-leak'"), "needs verdict");
  expect_contains(error_in(expect + "verdict = 'incomplete'"), "one of: verified, violated");
  expect_contains(error_in(expect + "verdict = 'violated'\nproperty = 'no-leak'\nreaches = []"),
                  "stops at the first");
  expect_contains(error_in(expect + "reaches = [{z = 'ran'}]"), "unknown task 'z'");
}

CPPUNIT_TEST_FIXTURE(ParserTest, refuses_input_past_its_limits) {
  const auto script = [](const std::string& step, std::size_t count) {
    return clients + "A = [" + repeat("'" + step, "',", count) + "]";
  };
  expect_contains(error_in(script("execute t", max_tasks)), "no error");
  expect_contains(error_in(script("execute t", max_tasks + 1)), "too many tasks");
  expect_contains(error_in(script("open g", max_gates + 1)), "too many gates");
  expect_contains(error_in(script("set_max ", max_steps_in_a_script + 1)), "too many steps");
  expect_contains(error_in(clients + repeat("C", " = []\n", max_clients + 1)), "many clients");
  expect_contains(error_in(one_task + "[faults]\nthread_start = 101"), "from 0 to 100");
  expect_contains(error_in("x = " + std::string(100000, '[')), "nested");
  expect_contains(error_in(repeat("k", ".", 100000) + "x = 1"), "nested too deeply");
  expect_contains(error_in(one_task + "# " + std::string(5000, '.')), "no error");
}

} // namespace
} // namespace ctlpool::test
