// The Relacy and native engines on whole pools, through the real program.

#include <string>

#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

class SecondOpinionsTest : public CppUnit::TestFixture {
  CPPUNIT_TEST_SUITE(SecondOpinionsTest);
  CPPUNIT_TEST(the_full_search_finishes_a_shutdown_without_tasks);
  CPPUNIT_TEST(the_full_search_catches_a_second_termination);
  CPPUNIT_TEST(the_full_search_does_not_finish_a_real_pool);
  CPPUNIT_TEST(bound_two_finds_the_jdks_stranded_task);
  CPPUNIT_TEST(the_reference_strands_no_task_within_bound_two);
  CPPUNIT_TEST(real_threads_report_a_hang_with_what_they_noted);
  CPPUNIT_TEST(real_threads_show_the_queue_in_their_trace);
  CPPUNIT_TEST(the_comparison_notices_a_disagreement);
  CPPUNIT_TEST_SUITE_END();

public:
  void setUp() override {
    here_.write("empty.toml", "[pool]\ncore = 1\nmax = 1\n"
                              "[clients]\nA = ['shutdown']\nB = ['shutdown', 'await']\n");
  }

private:
  Workspace here_;

  /// Checks the verdict, the property or limit, and the exit code. Returns the whole report.
  std::string expect(const std::string& arguments, const std::string& expected) const {
    const Ran ran = here_.run("ctlpool check --json " + arguments + R"( >out; code=$?
      jq -j '[.verdict, .violation.property // .limit // empty] | join(": ")' out
      printf ', exit %s' $code)");
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, expected, ran.out);
    return here_.read("out");
  }

  void the_full_search_finishes_a_shutdown_without_tasks() {
    expect("--engine relacy-full empty.toml", "verified, exit 0");
  }

  void the_full_search_catches_a_second_termination() {
    expect("--engine relacy-full --patch $MODELS/test/protocols/blind_tidying.patch empty.toml",
           "violated: ctl-transitions, exit 1");
  }

  void the_full_search_does_not_finish_a_real_pool() {
    expect("--engine relacy-full --time-limit 0.5 $MODELS/suite/s3.toml",
           "incomplete: the time limit, exit 3");
  }

  void bound_two_finds_the_jdks_stranded_task() {
    const std::string report =
        expect("--engine relacy-bound --bound 2 --variant jdk $MODELS/suite/stranded.toml",
               "violated: no-stranded-task, exit 1");
    expect_contains(report, "add_worker_failed");
  }

  void the_reference_strands_no_task_within_bound_two() {
    expect("--engine relacy-bound --bound 2 $MODELS/suite/stranded.toml", "bounded, exit 0");
  }

  void real_threads_report_a_hang_with_what_they_noted() {
    const std::string report = expect("--engine native $MODELS/suite/hang-await-alone.toml",
                                      "violated: no-deadlock, exit 0");
    expect_contains(report, "execute a");
    expect_contains(report, "was not replayed");
  }

  void real_threads_show_the_queue_in_their_trace() {
    here_.write("stuck.toml", "[pool]\ncore = 1\nmax = 1\n[tasks]\na = ['wait never']\n"
                              "[clients]\nA = ['execute a', 'execute b']\n");
    const Ran ran = here_.run(
        "ctlpool check --json --engine native stuck.toml | jq -c .violation.trace[-1].queue");
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, std::string("[\"b\"]\n"), ran.out);
  }

  void the_comparison_notices_a_disagreement() {
    here_.write("cached",
                R"({"scenario": "s", "verdict": "verified", "outcomes": [{"a": "ran"}]})");
    const auto compare = [this](const std::string& results) {
      here_.write("other", results);
      const Ran ran = here_.run("jq -rs --slurpfile cached cached --arg name x --argjson count 1 "
                                "-f $MODELS/test/agreement/agree.jq other");
      CPPUNIT_ASSERT_EQUAL(1, ran.exit_code);
      return ran.err;
    };
    expect_contains(compare(R"({"scenario": "s", "outcomes": [{"a": "threw"}]})"), "cached lacks");
    expect_contains(compare(R"({"scenario": "s", "violation": {"property": "p"}})"), "s: p, and");
    expect_contains(compare(R"({"scenario": "s", "verdict": "incomplete"})"), "s: incomplete");
    expect_contains(compare(""), "0 results in place of 1");
  }
};

CPPUNIT_TEST_SUITE_REGISTRATION(SecondOpinionsTest);

} // namespace
} // namespace ctlpool::test
