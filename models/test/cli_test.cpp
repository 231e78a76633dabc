#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

const std::string small = "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['execute a', 'shutdown']\n";
const std::string hangs = "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['await']\n";

/// No machine finishes this one.
const std::string huge = R"([pool]
core = 3
max = 4
[clients]
A = ["execute a", "execute b", "execute c"]
B = ["submit d", "execute e", "cancel d"]
C = ["execute f", "set_core 2", "shutdown", "await"]
)";

/// Starts a long search as $parent, and waits until it has a $child.
const std::string start_huge = R"(set -m; ctlpool build >/dev/null
  ctlpool check huge.toml --json --jobs 2 & parent=$!
  until child=$(pgrep -P $parent); do sleep 0.05; done
  sleep 0.5
)";

/// Runs the real program.
class CliTest : public CppUnit::TestFixture {
public:
  void setUp() override {
    here_.write("small.toml", small);
    here_.write("hangs.toml", hangs);
    here_.write("huge.toml", huge);
  }

protected:
  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(CliTest, verifies_and_lists_outcomes) {
  here_.expect("ctlpool check $MODELS/suite/s2.toml", 0, "{ a = \"ran\" }\n  { a = \"rejected\" }");
  here_.expect("ctlpool check --json small.toml | jq -c '[.scenario, .variant, .engine, .verdict, "
               ".states > 0, .seconds >= 0, .outcomes, .ctl_transitions[0][0]]'",
               0,
               R"(["small","reference","cached","verified",true,true,[{"a":"ran"}],)"
               R"({"state":"RUNNING","count":0}])");
  for (const std::string engine : {"relacy-bound --bound 1", "relacy-random", "native"})
    here_.expect("ctlpool check small.toml --runs 20 --engine " + engine, 0, "\nbounded ");
  const Ran quiet = here_.run("ln -s $(which ctlpool) link && ./link check small.toml");
  CPPUNIT_ASSERT_EQUAL(0, quiet.exit_code);
  CPPUNIT_ASSERT_EQUAL(std::string(), quiet.err);
}

CPPUNIT_TEST_FIXTURE(CliTest, shows_the_jdks_stranded_task) {
  const std::string check = "ctlpool check $MODELS/suite/stranded.toml --variant jdk";
  expect_contains(here_.expect(check, 1, "violated: no-stranded-task"), "pool.hpp:");
  here_.expect(check + " --json | jq -c '.violation | [.property, (.trace | length > 5)]'", 0,
               R"(["no-stranded-task",true])");
}

CPPUNIT_TEST_FIXTURE(CliTest, sees_a_recursion_repeat_though_its_locals_move) {
  here_.write("full.toml",
              "[pool]\ncore = 0\nmax = 1\nqueue = 'synchronous'\n"
              "policy = 'discard-oldest'\n[clients]\nA = ['execute a', 'execute b']\n");
  here_.expect("ctlpool check full.toml --variant jdk --memory-limit 500", 1,
               "it recurses without end");
}

CPPUNIT_TEST_FIXTURE(CliTest, holds_results_against_expectations) {
  const std::string deadlock = "[expect]\nverdict = 'violated'\nproperty = 'no-deadlock'\n";
  here_.write("met.toml", hangs + deadlock);
  here_.write("unmet.toml", small + deadlock);
  here_.write("unreached.toml", small + "[expect]\nreaches = [{ a = 'rejected' }]\n");
  here_.expect("ctlpool check met.toml", 0, "no-deadlock, as expected");
  here_.expect("ctlpool check unmet.toml", 1, "but there is none");
  here_.expect("ctlpool check unreached.toml", 1, "no schedule reaches { a = \"rejected\" }");
}

CPPUNIT_TEST_FIXTURE(CliTest, names_the_cause_of_a_bad_scenario) {
  here_.write("bad/typo.toml", "[pool]\ncroe = 1\n");
  here_.write("bad/sizes.TOML", "[pool]\ncore = 2\nmax = 1\n");
  here_.write("bad/deeper/step.toml", small + "B = ['shutdwon']\n");
  here_.write("bad/good.toml", small);
  const Ran ran = here_.run("ctlpool check bad --json");
  CPPUNIT_ASSERT(ran.exit_code == 2 && ran.out.empty());
  expect_contains(ran.err, "bad/typo.toml:2: unknown [pool] key 'croe'; did you mean 'core'?");
  expect_contains(ran.err, "bad/sizes.TOML:2: core (2) is above max (1)");
  expect_contains(ran.err, "step.toml:6: unknown step 'shutdwon'; did you mean 'shutdown'?");
  here_.expect("mkdir empty; touch empty/.hidden.toml; ctlpool check empty", 2,
               "no scenario found");
  here_.expect("ctlpool check absent.toml", 2, "absent.toml: No such file");
}

CPPUNIT_TEST_FIXTURE(CliTest, names_the_cause_of_bad_usage) {
  const std::string check = "ctlpool check small.toml ";
  here_.expect("ctlpool", 2, "Usage");
  here_.expect("ctlpool --help", 0, "check");
  here_.expect("ctlpool chekc", 2, "did you mean 'check'?");
  here_.expect("ctlpool check", 2, "PATH is required");
  here_.expect(check + "--varaint jdk", 2, "did you mean '--variant'?");
  here_.expect(check + "--variant jkd", 2, "did you mean 'jdk'?");
  here_.expect(check + "--engine relacy_full", 2, "did you mean 'relacy-full'?");
  here_.expect(check + "--time-limit nan", 2, "--time-limit: 'nan' is not a number");
  here_.expect(check + "--jobs 0", 2, "--jobs: '0' is not a whole number from 1");
  here_.expect(check + "--shard 0/2", 2, "from 1 to 2");
  here_.expect(check + "--patch hangs.toml", 2, "hangs.toml does not apply");
  here_.expect(check + "--junit nowhere/r.xml", 2, "cannot write nowhere/r.xml");
  here_.expect(check + "--junit hangs.toml", 2, "will not write a report over");
}

CPPUNIT_TEST_FIXTURE(CliTest, refuses_oversized_and_deep_files) {
  here_.expect("truncate -s 100G big.toml; ctlpool check big.toml", 2,
               "above the limit of 1024 KiB");
  here_.expect("ctlpool check <(yes)", 2, "above the limit");
  here_.write("deep.toml", "x = " + std::string(500'000, '['));
  here_.expect("ctlpool check deep.toml", 2, "nested");
  here_.expect("ctlpool check <(yes a. | head -n 400000 | tr -d '\\n')", 2, "nested too deeply");
}

CPPUNIT_TEST_FIXTURE(CliTest, a_time_limit_gives_incomplete) {
  here_.expect("ctlpool check huge.toml small.toml --time-limit 0.5", 3,
               "(stopped by the time limit)");
  here_.expect("ctlpool check $MODELS/suite/s3.toml --engine relacy-full --time-limit 0.5", 3,
               "(stopped by the time limit)");
}

CPPUNIT_TEST_FIXTURE(CliTest, a_memory_limit_gives_incomplete) {
  here_.expect("ctlpool check huge.toml --memory-limit 32", 3, "(stopped by the memory limit)");
  here_.expect("ctlpool check huge.toml --memory-limit 1", 3, "(stopped by the memory limit)");
  here_.expect("ulimit -v 150000; ctlpool check huge.toml", 3, "memory");
  here_.expect("ulimit -v 2000000; ctlpool check small.toml", 0, "verified");
}

CPPUNIT_TEST_FIXTURE(CliTest, ctrl_c_says_how_far_it_got) {
  const std::string output =
      here_.expect(start_huge + "kill -INT -- -$parent; wait $parent", 3, R"("limit":"Ctrl-C")");
  expect_contains(output, R"("states":)");
  CPPUNIT_ASSERT(output.find(R"("states":0,)") == std::string::npos);
}

CPPUNIT_TEST_FIXTURE(CliTest, a_killed_search_is_incomplete) {
  here_.expect(start_huge + "kill -KILL $child; wait $parent", 3, R"("verdict":"incomplete")");
}

CPPUNIT_TEST_FIXTURE(CliTest, leaves_no_orphan) {
  here_.expect(start_huge + R"(kill -KILL $parent
    for i in {1..100}; do
      pgrep -g $parent -r R,S,D >/dev/null
      (($? == 1)) && { echo all gone; exit; }
      sleep 0.1
    done
    kill -KILL -- -$parent)",
               0, "all gone");
}

CPPUNIT_TEST_FIXTURE(CliTest, a_full_disk_is_an_error_and_keeps_the_old_report) {
  here_.expect("ctlpool check small.toml --json >/dev/full", 2, "standard output: No space left");
  here_.expect("ctlpool check small.toml --junit /dev/full", 2, "/dev/full: No space left");
  here_.write("out/r.xml", "old");
  here_.expect(
      "set -o pipefail; (ulimit -f 0; ctlpool check small.toml --junit out/r.xml) 2>&1 | cat", 2,
      "cannot write out/r.xml");
  CPPUNIT_ASSERT_EQUAL(std::string("r.xml\nold"), here_.run("ls -A out; cat out/r.xml").out);
}

CPPUNIT_TEST_FIXTURE(CliTest, a_report_is_added_to_a_log_that_is_open) {
  for (const std::string ending : {"/dev/stdout >>log", "log >>log", "/dev/fd/7 7>>log"}) {
    here_.write("log", "earlier\n");
    here_.expect("ctlpool check small.toml --junit " + ending + "; head -n 1 log", 0, "earlier");
    expect_contains(here_.read("log"), "</testsuites>");
  }
}

CPPUNIT_TEST_FIXTURE(CliTest, writes_its_report_when_nobody_reads_its_output) {
  here_.expect("exec > >(true); wait $!; ctlpool check hangs.toml --junit r.xml", 1, "");
  expect_contains(here_.read("r.xml"), R"(failures="1")");
}

CPPUNIT_TEST_FIXTURE(CliTest, writes_its_report_when_it_is_stopped_while_compiling) {
  // The compiler waits for ever to open this header.
  here_.write("slow.c", "#include \"slow.h\"\n");
  here_.expect(R"(mkfifo slow.h; export CTLPOOL_CACHE=cache
    ctlpool check slow.c --junit r.xml --save-json r.json & parent=$!
    until compgen -G 'cache/*/ctlpool-scratch-*'; do sleep 0.05; done
    kill -TERM $parent; wait $parent)",
               3, "the build  (stopped by SIGTERM)");
  expect_contains(here_.read("r.xml"), R"(errors="1")");
  here_.expect("ctlpool report r.json", 3, "stopped by SIGTERM");
  here_.expect("compgen -G 'cache/*/ctlpool-scratch-*'", 1, "");
}

CPPUNIT_TEST_FIXTURE(CliTest, takes_no_option_for_the_name_of_a_report) {
  here_.expect("ctlpool check small.toml --junit --json", 2,
               "--junit: its FILE is missing before '--json'");
  here_.expect("test -e ./--json", 1, "");
}

CPPUNIT_TEST_FIXTURE(CliTest, tells_its_version) {
  here_.expect(R"sh(grep "(ctlpool VERSION $(ctlpool --version | cut -d ' ' -f 2) " \
    "$(realpath "$MODELS")/../CMakeLists.txt")sh",
               0, "project(ctlpool VERSION 0.");
}

CPPUNIT_TEST_FIXTURE(CliTest, a_programs_text_is_no_workflow_command) {
  here_.write("a\\b.h", "#include <stdexcept>\n");
  here_.write("x\n::notice::\\y.cpp", R"(#include "a\b.h"
    int main() { throw std::runtime_error("\n::add-mask::a\n \u00A0::debug::b ##[group]c"); })");
  for (const std::string options : {"", "--json", "-- -Dmain=1"}) {
    const Ran ran = here_.run("GITHUB_ACTIONS=true ctlpool check x* " + options +
                              R"( 2>&1 | grep -v '^::error file=x%0A' >log; grep -c 'notice' log
                                  grep -aP '^(\s|\xC2\xA0)*::|##\[' log)");
    CPPUNIT_ASSERT_MESSAGE(ran.out, ran.exit_code == 1 && !ran.out.starts_with("0"));
  }
  here_.expect("GITHUB_ACTIONS=true ctlpool check x* --json | jq -r .violation.message", 0,
               "b ##[group]c");
}

CPPUNIT_TEST_FIXTURE(CliTest, merges_shards) {
  here_.expect(R"(mkdir in; for i in 1 2 3; do cp small.toml in/$i.toml; done
    for i in 1 2 3 4; do ctlpool check in --shard $i/4 --json >$i.json || exit; done
    ctlpool report . --junit all.xml)",
               0, "3 passed, 0 failed, 0 incomplete");
  expect_contains(here_.read("all.xml"), R"(tests="3" failures="0" errors="0")");
  here_.expect("jq . [123].json | ctlpool report /dev/stdin", 0, "3 passed, 0 failed");
  here_.expect("jq --slurp . [123].json | ctlpool report /dev/stdin", 0, "3 passed, 0 failed");
  here_.expect("ctlpool report 1.json 3.json", 3, "shard 2/4");
  here_.expect("ctlpool report 1.json 2.json 3.json 2.json", 2, "shard 2/4 is repeated");
  here_.expect("ctlpool check hangs.toml --json | ctlpool report /dev/stdin", 1,
               "violated: no-deadlock");
}

CPPUNIT_TEST_FIXTURE(CliTest, annotates_on_github) {
  const std::string check = "GITHUB_ACTIONS=true ctlpool check ";
  here_.expect(check + "hangs.toml", 1,
               "\n::error file=hangs.toml,line=1,title=hangs%3A failed::no-");
  here_.expect(check + "hangs.toml --json | jq .verdict", 0, "\"violated\"\n::error ");
  here_.write("typo.toml", "\n[pol]\n");
  here_.expect(check + "typo.toml", 2, "::error file=typo.toml,line=2,");
}

CPPUNIT_TEST_FIXTURE(CliTest, notices_a_doubled_state_count) {
  const auto counts = [](const std::string& mode, const std::string& name, int states) {
    return R"($MODELS/suite/counts.sh )" + mode + R"( <(echo '{"scenario":")" + name +
           R"(","states":)" + std::to_string(states) + "}') counts.txt";
  };
  here_.expect(counts("record", "a", 100) + " && " + counts("compare", "a", 199), 0,
               "No state count");
  here_.expect(counts("compare", "a", 200), 1, "a: 200 states, up from 100");
  here_.expect(counts("compare", "b", 1), 1, "b: no count is recorded");
}

} // namespace
} // namespace ctlpool::test
