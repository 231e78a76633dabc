#include "properties/sweep/progress.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

const std::string some_sweep = "ctlpool sweep --size 3 --workers 1 --steps execute,shutdown ";

/// Starts the sweep as $parent, and waits until it has finished some batches.
const std::string start_sweep = "set -m; export CTLPOOL_CACHE=$PWD/cache; touch first.json\n" +
                                some_sweep + R"(--jobs 1 --json >>first.json & parent=$!
  until (( $(wc -l <first.json) >= 2 )); do sleep 0.01; done
)";

/// Runs the real program.
class SweepCommandTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  Ran expect_exit(int code, const std::string& script) {
    Ran ran = here_.run(script);
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.out + ran.err, code, ran.exit_code);
    return ran;
  }
};

CPPUNIT_TEST_FIXTURE(SweepCommandTest, groups_the_jdks_faults_and_saves_files_that_reproduce) {
  const Ran ran = expect_exit(1, some_sweep + "--variant jdk --save found");
  expect_contains(ran.out, "---- no-stranded-task after add_worker_failed: 12 scenarios");
  expect_contains(ran.out, "---- no-stranded-task after add_worker_failed, for a thread that");
  expect_contains(ran.out, "---- termination after remove_oldest: 1 scenario\n");
  expect_contains(ran.out, "---- no-crash: ");
  expect_contains(expect_exit(1, "ctlpool check --variant jdk found").out, "0 passed, 4 failed");
  expect_exit(0, "ctlpool check found");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, shards_merge_and_a_missing_one_fails) {
  const std::string small = "ctlpool sweep --size 2 --variant jdk ";
  const auto table = [](const Ran& ran) {
    expect_contains(ran.out, " states in");
    return ran.out.substr(0, ran.out.find(" states in"));
  };
  expect_exit(0, "for i in 1 2 3; do " + small + "--shard $i/3 --json >$i.json; done; true");
  CPPUNIT_ASSERT_EQUAL(table(expect_exit(1, small)),
                       table(expect_exit(1, "ctlpool report 3.json 1.json 2.json")));
  expect_exit(0, "ctlpool sweep --size 2 --shard 1/2 --json >half.json");
  expect_contains(expect_exit(3, "ctlpool report half.json").out, "shard 2/2");
  here_.expect("ctlpool report half.json half.json", 2, "is repeated");
  expect_exit(3, "ctlpool sweep --size 2 --tasks 1 --shard 2/2 --json >other.json\n"
                 "ctlpool report half.json other.json");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, resumes_after_a_kill) {
  const Ran ran = expect_exit(0, start_sweep + "kill -9 $parent; wait $parent\n" + some_sweep +
                                     "--json >second.json && ! ls cache/*.journal");
  expect_contains(ran.err, "resuming: ");
  // The seconds in a record show that it was not made again.
  expect_exit(0, "cmp <(head -2 first.json) <(head -2 second.json)");
  expect_contains(expect_exit(0, "ctlpool report second.json").out, "0 failed, 0 incomplete");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, a_killed_worker_is_incomplete_and_is_made_up_for) {
  expect_exit(3, start_sweep + R"(while kill -0 $parent; do
      pkill -9 -P $parent; sleep 0.01; done; wait $parent)");
  expect_contains(expect_exit(3, "ctlpool report first.json").out, "stopped by a SIGKILL");
  expect_contains(expect_exit(0, "CTLPOOL_CACHE=$PWD/cache " + some_sweep).err, "resuming: ");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, a_limit_is_incomplete) {
  const Ran ran = expect_exit(3, "ctlpool sweep --size 2 --memory-limit 1 --journal log");
  expect_contains(ran.out, "---- incomplete: stopped by the memory limit");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, a_journal_survives_a_torn_line_and_fits_one_sweep) {
  expect_exit(0, "ctlpool sweep --size 2 --journal log && truncate -s -9 log");
  expect_contains(expect_exit(0, "ctlpool sweep --size 2 --journal log").err, "318 scenarios");
  expect_contains(expect_exit(0, "ctlpool sweep --size 2 --journal log").err, "319 scenarios");
  expect_contains(expect_exit(2, "ctlpool sweep --size 2 --journal log --variant jdk").err,
                  "log is from a sweep with other options");
  here_.write("notes", "mine\n");
  expect_exit(2, "ctlpool sweep --size 1 --journal notes");
  CPPUNIT_ASSERT_EQUAL(std::string("mine\n"), here_.read("notes"));
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, names_the_cause_of_bad_usage) {
  expect_contains(expect_exit(2, "ctlpool sweep --size 99").err, "--size");
  expect_contains(expect_exit(2, "ctlpool sweep --steps execute,shutdwon").err, "'shutdown'");
  expect_contains(expect_exit(2, "ctlpool sweep --steps get").err, "no scenario");
}

CPPUNIT_TEST_FIXTURE(SweepCommandTest, estimates_the_time_left) {
  sweep::Progress progress(/*jobs=*/2);
  progress.expect(1, 10);
  progress.expect(2, 1100);
  progress.finish({.size = 1, .passed = 10}, /*seconds=*/1);
  expect_contains(progress.text(), "size 2: 10 of 1,110 scenarios, 0 failed, over 55 s left");
  progress.finish({.size = 2, .passed = 97, .violated = 3}, /*seconds=*/60);
  expect_contains(progress.text(), "110 of 1,110 scenarios, 3 failed, about 5 min left");
}

} // namespace
} // namespace ctlpool::test
