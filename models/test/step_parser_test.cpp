#include <fmt/format.h>

#include "scenario/parser.hpp"
#include "test/expect.hpp"

namespace ctlpool::test {
namespace {

using namespace scenario;

const std::string every_step = R"([pool]
core = 1
max = 2
queue = "delay"
keep_alive = true

[clients]
A = ["execute a -> ok", "try_execute b -> false", "submit c -> rejected", "submit_task d"]
B = ["invoke_all e f within 2 -> timed-out", "invoke_any g h -> h|threw", "invoke_all"]
C = ["get c within 0 -> ran|empty", "take c within 9", "is_done c -> true", "is_cancelled d"]
D = ["cancel c", "cancel_interrupt d", "remove b -> true", "purge", "rest", "interrupt A"]
E = ["schedule t 1", "get_delay t -> 0|1", "is_periodic t", "remove_timer t", "submit_to_service s"]
F = ["schedule_at_fixed_rate p 0 1", "schedule_with_fixed_delay q 0 1", "take_completed within 1 -> s"]
G = ["set_core -1 -> refused", "set_max 1 -> ok|refused", "resize 1 2", "core_timeout on"]
H = ["set_keep_alive zero", "set_policy same", "set_factory throwing", "misuse zero-period"]
I = ["continue_periodic on", "execute_delayed off", "remove_on_cancel on", "prestart", "prestart_all -> 2"]
J = ["continues_periodic", "executes_delayed", "removes_on_cancel", "allows_core_thread_time_out"]
K = ["is_shutdown", "is_stopped", "is_terminating", "is_terminated", "keep_alive_time -> short|zero"]
L = ["core_pool_size", "maximum_pool_size", "pool_size -> 0|1|2|3", "active_count", "largest_pool_size"]
M = ["task_count", "completed_task_count", "queue_size", "remaining_capacity -> unbounded"]
N = ["shutdown", "shutdown_now -> 0", "shutdown_now_and_run", "await within 1 -> false", "close"]
O = ["destroy", "open gate", "wait gate", "interrupt_self", "is_interrupted", "interrupted", "sleep 3"]

[tasks]
a = ["stop_requested -> false", "wait_stop", "wait_interrupt -> interrupted"]
p = ["throw_on_run 2"]
q = ["throw"]

[faults]
before_execute = 1
after_execute = 2
terminated = 3
uncaught_exception_handler = 4

[expect]
verdict = "verified"
reaches = [
  { a = "ran" },
]
never = [
  { a = "ran", b = "none" },
  { c = "threw" },
]
)";

/// The steps are on line 5, and `rest` begins on line 6.
std::string scenario_with(const std::string& steps, const std::string& rest = "") {
  return "[pool]\ncore = 1\nmax = 1\n[clients]\nA = [" + steps + "]\n" + rest;
}

void expect_error(const std::string& steps, const std::string& rest, int line,
                  std::string_view cause,
                  std::source_location where = std::source_location::current()) {
  const std::string error = error_of([&] { parse(scenario_with(steps, rest), "x.toml"); });
  expect_contains(error, fmt::format("x.toml:{}: ", line), where);
  expect_contains(error, cause, where);
}

void expect_error(const std::string& steps, std::string_view cause,
                  std::source_location where = std::source_location::current()) {
  expect_error(steps, "", 5, cause, where);
}

struct StepParserTest : CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(StepParserTest, writes_every_step_as_it_read_it) {
  const Scenario read = parse(every_step, "x");
  CPPUNIT_ASSERT_EQUAL(every_step, to_toml(read));
  const Scenario probing = parse(scenario_with("'probe takes'"), "x"); // which can have no tasks
  expect_contains(to_toml(probing), R"(A = ["probe takes"])");
  for (std::size_t index = 0; index < action_names.size(); ++index) {
    const auto action = static_cast<Action>(index);
    CPPUNIT_ASSERT_MESSAGE(std::string(name_of(action)),
                           uses(read, action) || uses(probing, action));
  }
}

CPPUNIT_TEST_FIXTURE(StepParserTest, reads_batches_time_outs_and_results) {
  const Scenario read = parse(every_step, "x");
  const std::vector<Step>& batches = read.clients.at(1).steps;
  CPPUNIT_ASSERT(read.tasks.at(batches.at(0).argument).name == "e");
  CPPUNIT_ASSERT(batches.at(0).numbers[0] == 2 && batches.at(0).within == 2);
  const Stated& winner = batches.at(1).stated;
  CPPUNIT_ASSERT(winner.allows(number(batches.at(1).argument + 1)) && winner.allows(Answer::threw));
  CPPUNIT_ASSERT(!winner.allows(number(batches.at(1).argument)) && !is_timed(batches.at(1)));
  CPPUNIT_ASSERT(!batches.at(2).stated && tasks_handed_over_by(batches.at(2)) == 0);
  CPPUNIT_ASSERT_EQUAL(-1, read.clients.at(6).steps.at(0).argument);
  CPPUNIT_ASSERT((read.faults.throws == std::array{1, 2, 3, 0, 4}));
  CPPUNIT_ASSERT(read.expect.value().never.at(0).at("b") == Fate::none);
}

CPPUNIT_TEST_FIXTURE(StepParserTest, reads_steps_as_people_type_them) {
  const auto tidied = [](const std::string& steps) {
    return to_toml(parse(scenario_with(steps), "x"));
  };
  CPPUNIT_ASSERT_EQUAL(
      tidied("'submit a', 'get a within 1 -> ran|timed-out', 'set_factory null -> ok'"),
      tidied("'submit a', ' GET a\tWithin  1->Ran | TIMED-OUT ', 'Set_Factory NULL ->  OK'"));
}

CPPUNIT_TEST_FIXTURE(StepParserTest, lets_a_task_or_gate_be_named_as_a_keyword) {
  const Scenario read = parse(
      scenario_with("'submit within', 'get within', 'open within', 'submit rest', 'get rest'"),
      "x");
  CPPUNIT_ASSERT(read.tasks.at(0).name == "within" && !is_extended(read));
  expect_error("'invoke_any threw b -> threw'", "'threw' is both a result and a task");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_results_that_a_step_cannot_give) {
  expect_error("'set_core 1 -> true'", "'set_core' never gives 'true', only ok, refused");
  expect_error("'pool_size -> many'", "never gives 'many', only a number");
  expect_error("'pool_size -> -1'", "'-1' is not a number from 0");
  expect_error("'keep_alive_time -> forevr'", "did you mean 'forever'?");
  expect_error("'throw -> ok'", "'throw' gives no result");
  expect_error("'invoke_any a -> b', 'execute b'", "this 'invoke_any' never gives the task 'b'");
  expect_error("'invoke_any first -> frist'", "did you mean 'first'?");
  expect_error("'submit a', 'take_completed within 1 -> a'", "never gives the task 'a'");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_malformed_results) {
  for (const std::string result : {"", "ok|", "|ok", "ok refused", "ok -> ok"})
    expect_error("'set_core 1 ->" + result + "'", "'->' takes a result, or several with '|'");
  expect_error("'pool_size -> 0|1|2|3|4'", "too many results for one step: the limit is 4");
  expect_error("'-> ok'", "a step is empty");
  expect_error("'set_core 1 => ok'", "'set_core' takes one number");
  expect_error("'set_core -1'", "'-1' is not a number from 0");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_bad_time_outs_and_arguments) {
  expect_error("'await within'", "'within' takes one number of ticks");
  expect_error("'await within 10'", "'10' is not a number from 0 to 9");
  expect_error("'invoke_all within 1 a'", "'within' takes one number of ticks");
  expect_error("'wait g within 1'", "'wait' has no time-out");
  expect_error("'pool_size 1'", "'pool_size' takes no argument");
  expect_error("'set_policy caller_runs'", "did you mean 'caller-runs'?");
  expect_error("'set_keep_alive 5'", "unknown value '5'");
  expect_error("'misuse zero-period'", "needs the scheduled executor");
  expect_error("'probe default'", "did you mean 'defaults'?");
  expect_error("'execute a', 'probe defaults'", "a scenario with a 'probe' cannot have tasks");
  expect_error("'interrupt a'", "unknown client 'a'");
  expect_error("'invoke_all a, b'", "'a,' is not a name");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_steps_on_tasks_that_lack_the_means) {
  expect_error("'invoke_all a a'", "task 'a' is handed to the pool twice");
  expect_error("'invoke_all a', 'cancel a'", "'cancel a' cannot reach a task of 'invoke_all'");
  expect_error("'try_execute a', 'is_done a'", "write 'submit a' for 'try_execute a'");
  expect_error("'submit_task a', 'take a'", "'a' has no result to take");
  expect_error("'submit a', 'get_delay a'", "needs a task that is scheduled");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_steps_on_the_wrong_thread_or_too_late) {
  expect_error("'wait_stop'", "only a task has a stop token for 'wait_stop'");
  expect_error("'execute a'", "[tasks]\na = ['rest']", 7, "only a client can wait for rest");
  expect_error("'execute a'", "[tasks]\na = ['destroy']", 7, "only a client can destroy the pool");
  expect_error("'destroy', 'pool_size'", "'pool_size' comes after 'destroy'");
  expect_error("'destroy'", "B = ['destroy']", 6, "destroyed twice, first on line 5");
}

CPPUNIT_TEST_FIXTURE(StepParserTest, refuses_a_never_that_cannot_be_meant) {
  const auto expect_of = [](const std::string& keys, std::string_view cause) {
    expect_error("'execute a', 'execute b'", "[expect]\n" + keys, 7, cause);
  };
  expect_of("never = [{}]", "names no task");
  expect_of("never = [{ c = 'ran' }]", "unknown task 'c'");
  expect_of("never = [{ a = 'run' }]", "did you mean 'ran'?");
  expect_of("never = { a = 'ran' }", "a list of outcomes");
  expect_of("never = [{ a = 'ran' }]\nreaches = [{ a = 'ran', b = 'ran' }]",
            "which 'reaches' asks for");
}

} // namespace
} // namespace ctlpool::test
