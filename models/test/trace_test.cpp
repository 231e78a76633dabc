#include <algorithm>

#include "report/trace_text.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"
#include "trace/rows.hpp"
#include "trace/wording.hpp"

namespace ctlpool::test {
namespace {

using namespace trace;
using engine::Operation;

const std::string stranded = "ctlpool check $MODELS/suite/stranded.toml --variant jdk";

/// A step inside the call that `main` makes on that line.
TraceStep step_in(const std::string& thread, int line, const std::string& function) {
  static int inner_line = 100; // no two steps are alike
  return {thread,
          Operation::load,
          "read",
          "x",
          {{"main", "p.cpp", line}, {function, "p.cpp", ++inner_line}}};
}

std::string folded(const std::vector<TraceStep>& trace) {
  std::string text;
  for (const Row& row : trace::folded_rows(trace)) text += row.text + "; ";
  return text;
}

Moment on_atomic(const std::string& thread, Operation operation, std::uintptr_t object,
                 std::uint64_t before, std::uint64_t after) {
  Moment moment{step_in(thread, 1, "f"), object, before, after};
  moment.step.kind = operation;
  return moment;
}

std::string staleness_of_first(std::vector<Moment> moments) {
  word_plainly(moments);
  mark_stale_reads(moments);
  return moments.front().step.stale;
}

class TraceTest : public CppUnit::TestFixture {
protected:
  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(TraceTest, the_stranded_task_fits_a_screen) {
  const std::string output = here_.expect(stranded, 1, "B waits for termination");
  CPPUNIT_ASSERT(std::ranges::count(output, '\n') <= 30);
  for (const char* row : {"^    add_worker: reserve a slot +RUNNING/1 +\\[\\] +pool.hpp:[0-9]+$",
                          "^ {20,}offer b +RUNNING/1 +\\[b\\] +queues.hpp:[0-9]+$",
                          "^ {20,}recheck: a worker exists +pool.hpp:[0-9]+$",
                          "^    give the slot back +SHUTDOWN/0 +\\[b\\] +pool.hpp:[0-9]+$"})
    here_.expect(stranded + " | grep -cE '" + row + "'", 0, "1");
  here_.expect(stranded + " --json | jq -c '.violation.trace[] | select(.text == \"give the slot "
                          "back\") | [.thread, .function, .line > 0, .ctl]'",
               0, R"(["A","add_worker_failed",true,{"state":"SHUTDOWN","count":0}])");
  CPPUNIT_ASSERT(here_.expect(stranded + " --json", 1, "add_worker").find("_ZN") ==
                 std::string::npos);
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_full_trace_has_a_row_for_every_step) {
  const Ran steps = here_.run(stranded + " --json | jq '.violation.trace | length'");
  const Ran rows = here_.run(stranded + " --full-trace | sed '1,/ ctl  *queue$/d; /^$/Q' | wc -l");
  CPPUNIT_ASSERT(std::stoi(steps.out) > 40);
  CPPUNIT_ASSERT_EQUAL(steps.out, rows.out);
}

CPPUNIT_TEST_FIXTURE(TraceTest, the_lines_of_a_variant_can_be_found) {
  here_.expect(stranded + R"( >out
    line=$(sed -n 's/.*recheck: a worker exists.*pool.hpp://p' out)
    sed -n "${line}p" "$(sed -n 's/  the files are in //p' out)pool.hpp")",
               0, "const Ctl recheck = ctl_.load();");
}

CPPUNIT_TEST_FIXTURE(TraceTest, relacy_speaks_the_same_terms) {
  const std::string output =
      here_.expect("ctlpool check $MODELS/suite/hang-nested-get.toml --engine relacy-random", 0,
                   "worker-1 waits for the future");
  for (const char* words : {"add_worker: reserve a slot", "start worker-1", "offer b"})
    expect_contains(output, words);
  here_.expect("ctlpool check $MODELS/suite/hang-nested-get.toml --engine relacy-random "
               "--full-trace",
               0, "  lock main_lock  ");
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_data_race_shows_both_accesses) {
  const std::string race = "ctlpool races unlocked-size";
  expect_contains(here_.expect(race, 0, "reads it, holding no lock"), "writes it, holding mutex");
  here_.expect(race + " --json | jq '[.violation.trace[] | select(.operation == \"access\") | "
                      ".thread] | unique | length'",
               0, "2");
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_deadlock_says_who_holds_what) {
  const std::string output = here_.expect("ctlpool races caller-runs-under-lock", 0,
                                          "worker-1 waits for main_lock, which A holds");
  expect_contains(output, "  lock main_lock  ");
}

CPPUNIT_TEST_FIXTURE(TraceTest, an_interrupt_names_its_target) {
  here_.expect("ctlpool races task-without-worker-lock", 0, "interrupt worker-1");
}

CPPUNIT_TEST_FIXTURE(TraceTest, the_read_behind_a_race_is_marked) {
  expect_contains(here_.expect("ctlpool races no-recheck-after-offer", 0, " (stale)"),
                  "saw ctl as RUNNING/");
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_read_is_stale_only_if_it_is_acted_on) {
  const Moment read = on_atomic("A", Operation::load, 8, 0, 0);
  const Moment change = on_atomic("B", Operation::store, 8, 0, 1);
  const Moment act = on_atomic("A", Operation::store, 16, 0, 1);
  CPPUNIT_ASSERT_EQUAL(std::string("A saw atomic#1 as 0, but B made it 1 before A acted on that"),
                       staleness_of_first({read, change, act}));
  for (const Moment& writes :
       {on_atomic("A", Operation::update, 8, 1, 2), on_atomic("A", Operation::store, 8, 1, 1)})
    CPPUNIT_ASSERT(!staleness_of_first({read, change, writes}).empty());
  for (const std::vector<Moment>& harmless : std::vector<std::vector<Moment>>{
           {read, act, change},
           {read, change},
           {read, change, on_atomic("A", Operation::load, 8, 1, 1), act},
           {read, change, on_atomic("A", Operation::failed_update, 8, 1, 1), act},
           {read, change, on_atomic("B", Operation::store, 8, 1, 0), act}})
    CPPUNIT_ASSERT_EQUAL(std::string(), staleness_of_first(harmless));
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_wake_up_without_a_notification_is_spurious) {
  const Moment wait = on_atomic("A", Operation::wait, 8, 0, 0);
  const Moment wake = on_atomic("A", Operation::wake, 8, 0, 0);
  std::vector moments{wait, wake, wait, on_atomic("B", Operation::notify, 8, 0, 0), wake};
  word_plainly(moments);
  CPPUNIT_ASSERT_EQUAL(std::string("wake up spuriously"), moments[1].step.text);
  CPPUNIT_ASSERT_EQUAL(std::string("wake up"), moments[4].step.text);
}

CPPUNIT_TEST_FIXTURE(TraceTest, only_whole_calls_are_folded) {
  const auto push = [] { return step_in("A", 1, "push"); };
  const auto pop = [] { return step_in("A", 2, "pop"); };
  TraceStep key = push();
  key.weight = Weight::key;
  CPPUNIT_ASSERT_EQUAL(std::string("push(): 3 steps; read; read; "),
                       folded({push(), push(), push(), pop(), pop()}));
  CPPUNIT_ASSERT_EQUAL(std::string("read; read; read; read; read; read; "),
                       folded({push(), push(), step_in("B", 3, "pop"), push(), push(), pop()}));
  CPPUNIT_ASSERT_EQUAL(std::string("read; read; read; read; "),
                       folded({push(), push(), key, pop()}));
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_step_that_has_returned_takes_nothing_from_the_next_task) {
  const SourceFrame in_task{"main", "p.cpp", 1};
  const std::vector<Row> rows = all_rows(std::vector<TraceStep>{
      {"A", Remark::call, "wait g", "", {in_task}}, step_in("A", 2, "take"), step_in("A", 1, "f")});
  CPPUNIT_ASSERT(rows.front().place == in_task);
  CPPUNIT_ASSERT(!rows.back().is_indented);
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_loop_shows_its_first_round) {
  const TraceStep one{"A", Operation::load, "1"};
  const TraceStep two{"B", Operation::load, "2"};
  CPPUNIT_ASSERT_EQUAL(std::string("1; 2; ... those 2 rows, 2 more times; 1; "),
                       folded({one, two, one, two, one, two, one}));
  CPPUNIT_ASSERT_EQUAL(std::string("1; 2; 1; 2; "), folded({one, two, one, two}));
}

CPPUNIT_TEST_FIXTURE(TraceTest, a_long_trace_keeps_its_ends) {
  Violation violation{scenario::Property::no_deadlock, "stuck"};
  for (int index = 0; index < 10'000; ++index)
    violation.trace.push_back(
        {"T" + std::to_string(index % 40), Operation::load, std::to_string(index)});
  const std::string text = report::trace_text(violation);
  expect_contains(text, "... 9920 rows; see --full-trace");
  expect_contains(text, "T39         9999\n");
  CPPUNIT_ASSERT(std::ranges::count(report::trace_text(violation, {.is_full = true}), '\n') >
                 10'000);
}

CPPUNIT_TEST_FIXTURE(TraceTest, colour_is_for_terminals) {
  const std::string on_terminal = " script -qec '" + stranded + "' /dev/null";
  const auto is_coloured = [&](const std::string& command) {
    return here_.expect(command, 1, "no-stranded-task").find("\x1B[1;31m") != std::string::npos;
  };
  CPPUNIT_ASSERT(is_coloured("TERM=xterm NO_COLOR=" + on_terminal));
  CPPUNIT_ASSERT(!is_coloured("TERM=xterm NO_COLOR=1" + on_terminal));
  CPPUNIT_ASSERT(!is_coloured("TERM=xterm " + stranded));
}

CPPUNIT_TEST_FIXTURE(TraceTest, users_text_cannot_drive_the_terminal) {
  const std::string odd = "\x1B[2J";
  const Violation violation{scenario::Property::no_crash,
                            odd,
                            {{odd, Operation::load, odd, odd, {{odd, "/" + odd + "/" + odd, 1}}}},
                            {{odd, odd, {{odd, odd, 1}}}},
                            {},
                            {{"/" + odd + "/" + odd, {{1, odd}}}}};
  const std::string text = report::trace_text(violation, {.has_colour = true});
  expect_contains(text, "?[2J");
  CPPUNIT_ASSERT(text.find(odd) == std::string::npos);
}

} // namespace
} // namespace ctlpool::test
