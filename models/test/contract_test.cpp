#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// One bug of contract/seeded.patch, on a pool with one core worker. Task h is held at gate g.
struct Case {
  int bug;
  std::string steps;
  std::string complaint;
  std::string task_a{};
};

class ContractTest : public CppUnit::TestFixture {
protected:
  /// One patch has every bug, and the first step asks for one model, so that it is compiled once.
  void expect_caught(const std::string& property, const std::vector<Case>& cases) {
    std::filesystem::remove_all(here_.path() / "cases");
    for (std::size_t index = 0; index < cases.size(); ++index) {
      const Case& each = cases[index];
      const bool holds = each.steps.find(" h'") != std::string::npos;
      here_.write(fmt::format("cases/{}.toml", index),
                  fmt::format("[pool]\ncore = 1\nmax = {}\nkeep_alive = false\n[clients]\n"
                              "A = ['is_interrupted', {}, 'open g']\n[tasks]\n{}{}",
                              100 + each.bug, each.steps, holds ? "h = ['wait g']\n" : "",
                              each.task_a.empty() ? "" : "a = [" + each.task_a + "]"));
    }
    here_.expect("ctlpool check cases", 0, fmt::format("{} passed", cases.size()));
    const Ran ran =
        here_.run("ctlpool check cases --json --patch $MODELS/test/contract/seeded.patch");
    std::istringstream lines(ran.out);
    std::size_t caught = 0;
    for (std::string line; std::getline(lines, line); ++caught) {
      const auto result = nlohmann::json::parse(line);
      const Case& each = cases.at(std::stoul(result.at("scenario").get<std::string>()));
      const auto violation = result.value("violation", nlohmann::json::object());
      const std::string found =
          fmt::format("bug {}: {}: {}", each.bug, violation.value("property", "nothing"),
                      violation.value("message", ""));
      expect_contains(found, ": " + property + ": ");
      expect_contains(found, each.complaint);
    }
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, cases.size(), caught);
  }

  void write_scenario(const std::string& rest) {
    here_.write("x.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\n" + rest);
  }

  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_ends_of_waits) {
  expect_caught(
      "call-results",
      {{1, "'await within 1'", "`await within 1` of A times out before its time"},
       {2, "'interrupt_self', 'await within 0'", "though it is given no time to wait"},
       {3, "'await within 1'", "though nothing has interrupted it"},
       {4, "'interrupt_self', 'await'", "leaves the interrupt flag set"},
       {5, "'interrupt_self', 'await within 1'", "times out, and misses an interrupt"},
       {6, "'shutdown', 'await'", "gives false, though it has no time-out or the pool had"},
       {7, "'submit a', 'rest', 'get a within 0'", "whose future was done before it began"},
       {8, "'execute h', 'interrupt_self', 'close'", "`close` of A swallows an interrupt"}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_results_of_calls) {
  expect_caught(
      "call-results",
      {{9, "'submit h', 'cancel_interrupt h'", "has cancelled the future with no interrupt"},
       {10, "'execute h', 'execute a', 'remove a'", "leaves a in the queue"},
       {11, "'execute h', 'execute a', 'remove a'", "gives false, though it has removed a"},
       {11, "'execute h', 'remove h'", "gives true, though it has not removed h"},
       {12, "'execute h', 'submit a', 'cancel a', 'purge'", "which was cancelled before"},
       {13, "'execute h', 'execute a', 'execute b', 'shutdown_now'", "returns b before a"},
       {14, "'shutdown_now'", "a task that the pool was never given"},
       {15, "'prestart', 'prestart'", "past its core size"},
       {16, "'prestart'", "says that it has started 0, and has started 1"},
       {17, "'prestart'", "stops short of the core size"},
       {18, "'shutdown', 'submit_task a'", "is refused, and its task is gone"},
       {19, "'invoke_any a h'", "leaves h neither done nor cancelled"},
       {20, "'invoke_any a b'", "invoke_any gives threw to A, which does not fit", "'throw'"},
       {22, "'close'", "is refused, though that is not a thread of the pool"},
       {23, "'misuse no-queue'", "is not refused with the exception that the manual names"}});
  expect_caught("future-completes",
                {{21, "'invoke_all a b'", "that the future of a does not hold"}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_setters_and_getters) {
  expect_caught(
      "call-results",
      {{24, "'set_core 2'", "is refused, though it is valid"},
       {25, "'set_core 999'", "is accepted, though it is not valid"},
       {26, "'set_core 2'", "returns, and has not taken effect"},
       {27, "'set_keep_alive negative'", "is refused, and yet takes effect"},
       {28, "'shutdown', 'is_terminating'", "`is_terminating` of A gives true, which was not so"},
       {29, "'core_pool_size'", "`core_pool_size` of A gives 2"},
       {30, "'submit a', 'is_cancelled a'", "`is_cancelled a` of A gives true"},
       {36, "'execute a', 'completed_task_count'", "`completed_task_count` of A gives"}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_statistics) {
  const std::string one_waits = "'execute h', 'execute a', 'rest'";
  expect_caught("statistics",
                {{31, one_waits, "queued_task_count is 0, and should be 1"},
                 {32, "'prestart'", "at rest pool_size is 0, and should be 1"},
                 {33, "'prestart'", "active_count is 1, and should be 0"},
                 {34, "'prestart'", "largest_pool_size is 0, though the pool has had 1"},
                 {35, "'prestart'", "largest_pool_size is 2, though the pool has never had more"},
                 {36, one_waits, "completed_task_count is 1, and should be 0"},
                 {37, one_waits, "at rest task_count is 1, and should be 2"},
                 {38, "'prestart'", R"(to_string gives "RUNNING, 1 threads)"}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_stop_tokens) {
  const std::string looks = "'wait g', 'stop_requested'";
  expect_caught(
      "stop-tokens",
      {{39, "'submit a', 'cancel a'", "the token of a is stopped, with no shutdown_now", looks},
       {40, "'execute a', 'shutdown_now'", "still waits after shutdown_now", "'wait_stop'"},
       {40, "'execute a', 'shutdown_now'", "the token of a is not stopped", looks},
       {41, "'submit a', 'cancel_interrupt a'", "still waits after its cancel", "'wait_stop'"},
       {41, "'submit a', 'cancel_interrupt a'", "the token of a is not stopped", looks}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, notices_wrong_calls_of_hooks) {
  expect_caught(
      "hooks",
      {{42, "'execute a'", "gives before_execute the wrong task"},
       {43, "'execute a'", "gives after_execute no exception", "'throw'"},
       {44, "'execute a'", "never reaches the uncaught-exception handler", "'throw'"},
       {45, "'execute a'", "an exception that it has had", "'throw'"},
       {46, "'shutdown'", "on_shutdown runs while the pool still takes tasks"},
       {47, "'shutdown'", "has not run on_shutdown"},
       {48, "'execute a', 'shutdown_now'", "runs a stop callback under the pool's", "'wait_stop'"},
       {49, "'shutdown'", "on_shutdown runs without the pool's lock"}});
  expect_caught("termination", {{50, "'destroy'", "the pool is destroyed while it is RUNNING"}});
}

CPPUNIT_TEST_FIXTURE(ContractTest, a_stated_result_fails_with_a_trace_that_replays) {
  write_scenario("A = ['submit a', 'is_done a -> false']");
  const std::string complaint = "assertions    `is_done a -> false` gives true to A";
  here_.expect("ctlpool check x.toml --save-schedule x.schedule --html x.html", 1, complaint);
  here_.expect("ctlpool replay x.schedule", 1, complaint);
  here_.expect("ctlpool check x.toml --engine relacy-bound", 1, complaint);
  expect_contains(here_.read("x.html"), "is_done gives true");
}

CPPUNIT_TEST_FIXTURE(ContractTest, never_tells_like_tasks_apart) {
  const std::string race = "A = ['execute a']\nB = ['execute b']\nC = ['shutdown']\n[expect]\n";
  for (const std::string barred :
       {R"({ a = "ran", b = "rejected" })", R"({ a = "rejected", b = "ran" })"}) {
    write_scenario(race + "never = [" + barred + "]");
    here_.expect("ctlpool check x.toml", 1, barred + " comes about, which `never` bars");
  }
  write_scenario(race + "never = [{ a = 'threw' }, { a = 'ran', b = 'none' }]");
  here_.expect("ctlpool check x.toml", 0, "verified");
  write_scenario("A = ['execute a']\nB = ['shutdown']\n[tasks]\na = ['execute b']\n"
                 "[expect]\nnever = [{ b = 'none' }]");
  here_.expect("ctlpool check x.toml", 1, R"({ b = "none" } comes about)");
}

CPPUNIT_TEST_FIXTURE(ContractTest, a_refused_setter_is_noted_unless_its_result_is_stated) {
  write_scenario("A = ['set_core 2']\nB = ['set_max 2']");
  here_.expect("ctlpool check x.toml", 0, "the pool refuses `set_core 2` on some schedule");
  write_scenario("A = ['set_core 2 -> ok|refused']\nB = ['set_max 2']");
  here_.expect("ctlpool check x.toml --json | jq -c '[.verdict, .notes // []]'", 0,
               R"(["verified",[]])");
  write_scenario("A = ['set_core 2 -> ok']\nB = ['set_max 2']");
  here_.expect("ctlpool check x.toml", 1, "`set_core 2 -> ok` gives refused to A");
}

} // namespace
} // namespace ctlpool::test
