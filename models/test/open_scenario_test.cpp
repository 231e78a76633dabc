#include <fmt/format.h>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

class OpenScenarioTest : public CppUnit::TestFixture {
protected:
  void write(const std::string& clients, const std::string& pool = "max = 1") const {
    here_.write("x.toml", "[pool]\ncore = 1\ncapacity = 1\n" + pool + "\n[clients]\n" + clients);
  }

  /// The open client's calls in the trace, on one line.
  static std::string calls_in(const std::string& options) {
    return "ctlpool check x.toml --json " + options +
           R"( | jq -r '[.violation.trace[] | select(.operation == "call") | .text] | sort | )"
           R"jq("[\(join(", "))]"')jq";
  }

  /// With one bug of contract/seeded.patch. The second client asks for the model that has them all.
  std::string seed(int bug, const std::string& menu, const std::string& other = "") const {
    here_.write("x.toml",
                fmt::format("[pool]\ncore = 1\nmax = {}\ncapacity = 1\nkeep_alive = "
                            "false\n[clients]\nA = {{ any = [{}] }}\n"
                            "B = {{ any = ['is_shutdown', {}] }}\n[bounds]\nthreads = 1\n",
                            100 + bug, menu, other));
    here_.expect("ctlpool check x.toml", 0, "1 passed");
    return "--patch $MODELS/test/contract/seeded.patch";
  }

  void expect_caught(const std::string& options, const std::string& violation,
                     const std::string& calls) const {
    here_.expect("ctlpool check x.toml --save-schedule x.schedule " + options, 1, violation);
    here_.expect("ctlpool replay x.schedule", 1, violation);
    here_.expect(calls_in(options), 0, calls);
  }

  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, every_report_lists_the_fates_of_each_kind) {
  write("A = { any = ['execute t', 'submit u', 'cancel u', 'shutdown_now'] }");
  const std::string fates =
      "fates:\n  t: ran, rejected, returned\n  u: ran, rejected, returned, cancelled\n";
  expect_contains(here_.expect("ctlpool check x.toml --save-json x.json --junit x.xml", 0, fates),
                  "verified");
  expect_contains(here_.read("x.xml"), fates);
  here_.expect("jq -c '[.outcomes, .fates.t]' x.json", 0, R"([[],["ran","rejected","returned"]])");
  here_.expect("ctlpool report x.json --html x.html", 0, fates);
  expect_contains(here_.read("x.html"), R"("fates":{"t":["ran","rejected","returned"])");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, forked_searches_find_the_same_fates) {
  write("A = { any = ['execute t'] }\nB = { any = ['shutdown', 'shutdown_now'] }");
  here_.expect("ctlpool check x.toml --jobs 2", 0, "fates:\n  t: ran, rejected, returned\n");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, open_and_scripted_clients_mix) {
  write("A = { any = ['execute t', 'cancel a'] }\nB = ['submit a', 'execute t', 'get a']");
  here_.expect("ctlpool check x.toml", 0, "a: ran, rejected, cancelled\n  t: ran, rejected\n");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, like_kinds_keep_their_own_fates) {
  write("A = { any = ['execute t', 'execute u', 'remove u'] }\n[tasks]\nt = ['execute v']");
  here_.expect("ctlpool check x.toml", 0,
               "t: ran, rejected\n  u: ran, rejected, removed\n  v: ran, rejected\n");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, is_bounded_only_if_a_bound_cuts_something_off) {
  const std::string client = "A = { any = ['execute t'] }\n[bounds]\n";
  const std::string judge = "ctlpool check x.toml --json | jq -c '[.verdict, .notes]'";
  write(client + "threads = 1");
  here_.expect(judge, 0, R"(["verified",[]])");
  write(client + "threads = 1", "max = 2");
  here_.expect(judge, 0, R"(["bounded",["the bound threads = 1 cut some schedules off"]])");
  write(client + "threads = 2", "max = 2\nkeep_alive = false");
  here_.expect(judge, 0, R"(["verified",[]])");
  write(client + "tasks = 2");
  here_.expect(judge, 0, R"(["bounded",["the bound tasks = 2 cut some schedules off"]])");
  here_.expect("ctlpool check x.toml", 0, "fates seen:\n  t: ran\n");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, a_search_that_needs_a_bound_asks_for_one) {
  write("A = { any = ['execute t'] }", "max = 1\ncore_timeout = true");
  here_.expect("ctlpool check x.toml", 3, "write threads = N in [bounds]");
  write("A = { any = ['execute t'] }", "max = 99\nkeep_alive = false");
  here_.expect("ctlpool check x.toml", 3, "write threads = N in [bounds]");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, a_scenario_may_expect_and_bar_fates) {
  write("A = { any = ['execute t'] }\n[expect]\nreaches = [{ t = 'returned' }]");
  here_.expect("ctlpool check x.toml", 1, R"(no schedule reaches { t = "returned" })");
  write("A = { any = ['purge', 'execute t'] }\n[expect]\nnever = [{ t = 'rejected' }]");
  expect_caught("", "which `never` bars", "[execute t#1, execute t#2, execute t#3]");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, a_client_may_stop_and_leave_a_task_waiting) {
  write("A = { any = ['open g', 'await', 'execute t'] }\n[tasks]\nt = ['wait g']");
  expect_caught("", "t#1 (on worker-1) waits forever in `wait g`", "[execute t#1, wait g]");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, other_engines_and_ports_say_why_they_refuse) {
  write("A = { any = ['execute t'] }");
  here_.expect("ctlpool check x.toml --engine relacy-bound --bound 1", 3, "use --engine cached");
  here_.expect("ctlpool conform x.toml -- true", 2, "the port protocol has no open client");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, finds_the_stranded_task_of_the_jdk_with_three_calls) {
  const std::string menu = "{ any = ['purge', 'execute t', 'shutdown', 'await'] }\n";
  write("A = " + menu + "B = " + menu);
  expect_caught("--variant jdk", "violated: no-stranded-task",
                "[execute t#1, execute t#2, shutdown]");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, catches_bugs_of_futures_and_of_the_queue) {
  const std::string menu = "'submit t', 'cancel t', 'remove t', 'purge'";
  expect_caught(seed(12, menu), "leaves t#2 in the queue, which was cancelled before",
                "[cancel t#2, purge, submit t#1, submit t#2");
  expect_caught(seed(10, menu), "`remove t` of A leaves t#2 in the queue",
                "[remove t#2, submit t#1, submit t#2");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, catches_a_livelock_though_the_clients_may_loop) {
  const std::string options = seed(51, "'execute t', 'purge'", "'shutdown'");
  here_.expect("ctlpool check x.toml --save-schedule x.schedule " + options, 1,
               "violated: no-livelock");
  here_.expect("ctlpool replay x.schedule", 1, "violated: no-livelock");
}

CPPUNIT_TEST_FIXTURE(OpenScenarioTest, catches_a_leak_that_each_call_repeats) {
  expect_caught(seed(52, "'execute t', 'purge'"), "violated: no-leak", "purge]");
}

// More tasks than a script can have, and than the monitor has slots.
CPPUNIT_TEST_FIXTURE(OpenScenarioTest, catches_a_bug_that_only_the_fortieth_task_meets) {
  here_.expect("ctlpool check x.toml " + seed(53, "'execute t'"), 1, "t#40 is lost");
}

} // namespace
} // namespace ctlpool::test
