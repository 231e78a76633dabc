// The Relacy and native engines on whole pools, through the real program.

#include <string>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

class SecondOpinionsTest : public CppUnit::TestFixture {
public:
  void setUp() override {
    here_.write("empty.toml", "[pool]\ncore = 1\nmax = 1\n"
                              "[clients]\nA = ['shutdown']\nB = ['shutdown', 'await']\n");
  }

protected:
  Workspace here_;

  /// Checks the verdict, the property or limit, and the exit code. Returns the whole report.
  std::string expect(const std::string& arguments, const std::string& expected) const {
    const Ran ran = here_.run("ctlpool check --json " + arguments + R"( >out; code=$?
      jq -j '[.verdict, .violation.property // .limit // empty] | join(": ")' out
      printf ', exit %s' $code)");
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, expected, ran.out);
    return here_.read("out");
  }
};

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_full_search_finishes_a_shutdown_without_tasks) {
  expect("--engine relacy-full empty.toml", "verified, exit 0");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_full_search_catches_a_second_termination) {
  expect("--engine relacy-full --patch $MODELS/test/protocols/blind_tidying.patch empty.toml",
         "violated: ctl-transitions, exit 1");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_full_search_does_not_finish_a_real_pool) {
  expect("--engine relacy-full --time-limit 0.5 $MODELS/suite/s3.toml",
         "incomplete: the time limit, exit 3");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, bound_two_finds_the_jdks_stranded_task) {
  const std::string report =
      expect("--engine relacy-bound --bound 2 --variant jdk $MODELS/suite/stranded.toml",
             "violated: no-stranded-task, exit 1");
  expect_contains(report, "add_worker_failed");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_reference_strands_no_task_within_bound_two) {
  expect("--engine relacy-bound --bound 2 $MODELS/suite/stranded.toml", "bounded, exit 0");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, real_threads_report_a_hang_with_what_they_noted) {
  const std::string report = expect("--engine native $MODELS/suite/hang-await-alone.toml",
                                    "violated: no-deadlock, exit 0");
  expect_contains(report, "execute a");
  expect_contains(report, "was not replayed");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, real_threads_show_the_queue_in_their_trace) {
  here_.write("stuck.toml", "[pool]\ncore = 1\nmax = 1\n[tasks]\na = ['wait never']\n"
                            "[clients]\nA = ['execute a', 'execute b']\n");
  const Ran ran = here_.run(
      "ctlpool check --json --engine native stuck.toml | jq -c .violation.trace[-1].queue");
  CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, std::string("[\"b\"]\n"), ran.out);
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_comparison_notices_a_disagreement) {
  here_.write("cached", R"({"scenario": "s", "verdict": "verified", "outcomes": [{"a": "ran"}]})");
  const auto compare = [this](const std::string& results) {
    here_.write("other", results);
    const Ran ran = here_.run("jq -rs --slurpfile cached cached --arg name x --argjson count 1 "
                              "-f $MODELS/suite/agree.jq other");
    CPPUNIT_ASSERT_EQUAL(1, ran.exit_code);
    return ran.err;
  };
  expect_contains(
      compare(R"({"scenario": "s", "verdict": "bounded", "outcomes": [{"a": "threw"}]})"),
      "cached lacks");
  expect_contains(compare(R"({"scenario": "s", "verdict": "verified", "outcomes": []})"),
                  "only cached has");
  expect_contains(compare(R"({"scenario": "t", "verdict": "bounded", "outcomes": []})"),
                  "cached gives no result");
  expect_contains(compare(R"({"scenario": "s", "violation": {"property": "p"}})"), "s: p, and");
  expect_contains(compare(R"({"scenario": "s", "verdict": "incomplete"})"), "s: incomplete");
  expect_contains(compare(""), "0 results in place of 1");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, the_jdks_endless_recursion_meets_the_depth_limit) {
  expect("--engine relacy-bound --variant jdk $MODELS/suite/policy-discard-oldest-sync.toml",
         "incomplete: the depth limit of 20000 operations, exit 3");
}

CPPUNIT_TEST_FIXTURE(SecondOpinionsTest, relacy_shows_both_sides_of_a_data_race) {
  const std::string shown = here_.expect("ctlpool races unlocked-size --engine relacy-bound", 0,
                                         "(no-data-race, as expected)");
  expect_contains(shown, "A reads it, holding no lock");
  expect_contains(shown, "worker-1 writes it, holding mutex");
  expect_contains(shown, "on relacy-bound");
}

/// The two halves of `make verify`, on a suite of the test's own.
class VerifyTest : public CppUnit::TestFixture {
public:
  void setUp() override {
    here_.expect("mkdir suite && cp -v $MODELS/suite/{s1,s3,shutdown-twice}.toml suite", 0, "s3");
    here_.write("suite/searches.txt", "# a comment\nshutdown-twice full\n");
  }

protected:
  Workspace here_;
  const std::string cached_ = "ctlpool check suite --save-json verify.json ";
  const std::string relacy_ = "$MODELS/suite/relacy.sh ctlpool suite/searches.txt verify.json ";

  std::string verify(const std::string& options = "") const {
    return cached_ + options + " && " + relacy_ + options;
  }
};

CPPUNIT_TEST_FIXTURE(VerifyTest, each_scenario_gets_the_search_that_fits_it) {
  const std::string shown = here_.expect(
      verify() + " >out 2>&1 && grep -o 'relacy-full:\\|bound .:\\| s  .*' out | xargs", 0, "s s1");
  expect_contains(shown, "relacy-full: s shutdown-twice bound 2: s s3 bound 3: s s1\n");
  here_.expect("jq -r .engine verify.json verify.relacy.json | sort | xargs", 0,
               "cached cached cached relacy-bound relacy-bound relacy-full\n");
}

CPPUNIT_TEST_FIXTURE(VerifyTest, a_shard_checks_its_own_part_and_keeps_both_reports) {
  here_.expect(verify("--shard 2/3 --junit=a.xml --save-json b.json"), 0, "on 1 scenarios");
  here_.expect("jq -r '.scenario, .engine' b.json b.relacy.json | xargs", 0,
               "s3 cached s3 relacy-bound\n");
  here_.expect("grep -c '<testcase' a.xml a.relacy.xml", 0, "a.xml:1\na.relacy.xml:1\n");
}

CPPUNIT_TEST_FIXTURE(VerifyTest, a_race_that_only_relacy_finds_fails) {
  here_.expect(cached_ + "&& " + relacy_ + "--variant unlocked-size", 1,
               "no-data-race, and cached gives no violation");
}

CPPUNIT_TEST_FIXTURE(VerifyTest, a_search_that_is_cut_short_or_never_runs_fails) {
  here_.expect(cached_ + "&& " + relacy_ + "--memory-limit 1", 1, "s1: incomplete");
  here_.expect(cached_ + "&& " + relacy_ + "--variant no-such", 1, "0 results in place of 3");
}

CPPUNIT_TEST_FIXTURE(VerifyTest, the_list_of_searches_is_obeyed_and_checked) {
  here_.write("suite/searches.txt", "s1 0\ns3 none\n");
  expect_contains(here_.expect(verify(), 0, "--bound 0:"), "asks: suite/s3.toml");
  here_.write("suite/searches.txt", "renamed full\n");
  here_.expect(verify(), 2, "'renamed full' is not a scenario");
}

} // namespace
} // namespace ctlpool::test
