#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// Runs `ctlpool conform` as a user would.
class ConformFixture : public CppUnit::TestFixture {
protected:
  void expect(const std::string& script, int exit_code, std::initializer_list<std::string> parts,
              std::source_location where = std::source_location::current()) const {
    const Ran ran = here_.run(script);
    const std::string output = ran.out + ran.err + "[exit " + std::to_string(ran.exit_code) + "]";
    expect_contains(output, "[exit " + std::to_string(exit_code) + "]", where);
    for (const std::string& part : parts) expect_contains(output, part, where);
  }

  Workspace here_;
};

/// Ports that crash, hang or print garbage.
class BrokenPortTest : public ConformFixture {
protected:
  /// The native port, except that it does `mischief` when it is told to purge.
  std::string conform_with(const std::string& mischief,
                           const std::string& options = "--level 1") const {
    here_.write("port", "coproc native-port\nwhile read -r line; do\n"
                        "  if [[ $line == *purge* ]]; then " +
                            mischief +
                            "; fi\n"
                            "  echo \"$line\" >&${COPROC[1]}; read -r line <&${COPROC[0]}\n"
                            "  echo \"$line\"\ndone\n");
    return "ctlpool conform " + options + " -- bash port";
  }

  const std::string last_command_ = R"(last command: {"do":"step","step":"purge"})";
};

CPPUNIT_TEST_FIXTURE(BrokenPortTest, reports_a_crash_with_a_minimal_script) {
  expect("ulimit -c 0; " + conform_with("kill -SEGV $$"), 1,
         {"killed by signal 11 (Segmentation fault)", last_command_, "  1. purge\n[exit"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, reports_an_exit) {
  expect(conform_with("printf half; exit 7"), 1,
         {"exited with status 7, after the unfinished line 'half'", last_command_});
  expect("ctlpool conform --level 1 -- true", 1,
         {"exited with status 0", R"(last command: {"do":"hello","version":1})"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, reports_a_hang) {
  here_.write("purge.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['purge']\n");
  expect(
      conform_with("sleep 600", "--patience 2000 --level 3 purge.toml"), 1,
      {"gave no answer within 2 s", R"(last command: {"do":"start","clients":{"A":["purge"]}})"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, reports_garbage) {
  expect(conform_with(R"(printf 'debug \033[2J\377\n')"), 1,
         {"printed 'debug ?[2J?', but the line is not JSON", last_command_});
  expect(conform_with("echo {}", "--level 1 --json") + " | jq -r .violation.message", 0,
         {R"("state" is missing)", last_command_});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, reports_endless_output) {
  expect("ctlpool conform --level 1 -- cat /dev/zero", 1, {"a line of more than 1048576 bytes"});
  expect("ctlpool conform --level 1 --patience 100 -- yes ''", 1, {"gave no answer"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, accepts_blank_lines_and_crlf) {
  expect(R"(ctlpool conform --level 1 --scripts 5 -- sh -c "native-port | sed -u 's/$/\r\n/'")", 0,
         {"5 scripts of 30 commands agree"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, leaves_no_process_behind) {
  here_.write("port", "trap '' TERM INT HUP; sleep 600 & echo $$ $! >new; mv new pids; wait\n");
  const std::string none_left = R"(
    pids=$(<pids)
    for try in {1..100}; do
      alive=$(ps -o stat= -p "$$ ${pids:?}" | grep -cv Z)
      ((alive == 1)) && { echo none left; exit; } # but this shell
      sleep 0.05
    done)";
  expect("ctlpool conform --level 1 --patience 2000 -- bash port; test -s pids || exit" + none_left,
         0, {"gave no answer", "none left"});
  for (const std::string signal : {"INT", "TERM", "KILL"}) {
    expect("set -m; rm pids; ctlpool conform --level 1 --patience 600000 -- bash port &\n"
           "until test -s pids; do sleep 0.02; done; kill -" +
               signal + " $!" + none_left,
           0, {"none left"});
  }
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, names_the_cause_of_bad_usage) {
  expect("ctlpool conform", 2, {"the port's command is missing"});
  expect("ctlpool conform java Port", 2, {"the port's command is missing"});
  expect("ctlpool conform --level 1 -- ./absent", 2, {"cannot run './absent': No such file"});
  expect("ctlpool conform --variant jkd -- native-port", 2, {"did you mean 'jdk'?"});
  here_.write("bad.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['exeute a']\n");
  expect("ctlpool conform bad.toml -- native-port", 2, {"bad.toml:5:", "did you mean"});
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, names_what_the_protocol_lacks) {
  const auto expect_lack = [&](const std::string& scenario, const std::string& lack) {
    expect("ctlpool conform $MODELS/suite/" + scenario + ".toml -- native-port", 2,
           {scenario + ".toml: the port protocol has no " + lack});
  };
  expect_lack("never-rejected-at-rest", "step `rest`");
  expect_lack("timed-get", "step `get a within 0`");
  expect_lack("result-setters", "step `set_core -1`");
  expect_lack("hook-throws-after-task", "hook that throws");
}

CPPUNIT_TEST_FIXTURE(BrokenPortTest, holds_a_port_to_stated_results) {
  here_.write("stated.toml", R"([pool]
core = 1
max = 1
[clients]
A = ["prestart_all -> 1", "set_core 2 -> refused", "set_max 1 -> ok", "submit a", "get a -> ran",
     "execute b", "wait started -> ok", "submit c", "submit d", "cancel c -> true",
     "cancel c -> false", "remove a -> false", "shutdown_now -> 2", "get d -> abandoned",
     "submit e -> rejected", "get e -> rejected", "await -> true"]
[tasks]
b = ["open started", "wait_interrupt -> interrupted"]
)");
  const auto through = [](const std::string& edit) {
    return R"(ctlpool conform --level 2 --runs 5 stated.toml -- sh -c "native-port | sed -u ')" +
           edit + "'\"";
  };
  expect(through(""), 0, {"not refuted"});
  expect(through("s/set_core 2: invalid/nothing/"), 1, {"`set_core 2 -> refused` gives ok"});
  expect(through("s/cancel c: false/cancel c: true/"), 1, {"`cancel c -> false` gives true"});
}

/// The native port, built on an executor with a bug: see properties/seeded/rules.mk.
class SeededPortTest : public ConformFixture {
protected:
  static std::string port(const std::string& bug) {
    return "\"$(dirname \"$(command -v ctlpool)\")/seeded/" + bug + "/port\"";
  }

  /// Of the 30 commands, at most 4 are left, and the bug cannot do without `needed`.
  void expect_shrunk(const std::string& bug, const std::string& difference,
                     const std::string& needed) const {
    expect("ctlpool conform --level 1 -- " + port(bug) +
               " >out; status=$?; cat out\n"
               "grep -q '^  5\\.' out || echo short; exit $status",
           1, {"refuted at level 1", difference, ". " + needed, "short\n"});
  }

  /// The port with the race's patch is refuted on the race's scenario.
  void expect_race(const std::string& race, int level, const std::string& property) const {
    expect("ctlpool conform --runs 5000 --level " + std::to_string(level) + " $MODELS/races/" +
               race + " -- " + port(race),
           1, {"refuted at level " + std::to_string(level), ": " + property + ": in " + race});
  }
};

CPPUNIT_TEST_FIXTURE(SeededPortTest, shrinks_sequential_bugs_to_minimal_scripts) {
  expect_shrunk("count-lost", "completed: expected 1, the port has 0", "execute");
  expect_shrunk("old-keep-alive", "workers: expected 0, the port has 1", "set_keep_alive");
  expect_shrunk("core-stays-untimed", "workers: expected 0, the port has 1", "set_core");
}

CPPUNIT_TEST_FIXTURE(SeededPortTest, saves_requests_that_repeat_the_failure) {
  expect("ctlpool conform --level 1 --save run.jsonl -- " + port("count-lost") +
             " >/dev/null\nfor port in native-port " + port("count-lost") +
             "; do $port <run.jsonl | tail -1 | jq -j .completed; done",
         0, {"10[exit"});
}

CPPUNIT_TEST_FIXTURE(SeededPortTest, free_runs_break_properties) {
  expect_race("no-self-interrupt", 2, "termination");
  expect_race("reentrant-worker-lock", 2, "interrupts");
  expect_race("dropped-future-hangs", 2, "no-deadlock");
  here_.write("idle.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['execute a']\n");
  expect("ctlpool conform --level 2 idle.toml -- " + port("core-not-kept"), 1, {": core-kept: "});
  here_.write("dropped.toml", "[pool]\ncore = 1\nmax = 1\npolicy = 'discard'\n"
                              "[clients]\nA = ['shutdown', 'submit a']\n");
  expect("ctlpool conform --level 2 dropped.toml -- " + port("dropped-future-hangs"), 1,
         {": future-completes: ", "The departure is dropped-future-hangs"});
}

CPPUNIT_TEST_FIXTURE(SeededPortTest, an_outcome_must_be_one_that_the_checker_found) {
  expect("ctlpool conform --level 2 $MODELS/suite/queue-array-grows.toml -- " + port("never-grows"),
         1, {": outcome: ", "= \"rejected\""});
}

CPPUNIT_TEST_FIXTURE(SeededPortTest, forced_schedules_find_narrow_races) {
  expect_race("no-recheck-after-offer", 3, "no-stranded-task");
  expect_race("leaver-ignores-queue", 3, "no-stranded-task");
  expect_race("no-wake-up-chain", 3, "termination");
  expect_race("taken-task-dropped", 3, "task-fate");
  expect_race("thread-counts-itself", 3, "worker-count");
  expect_race("double-decrement", 3, "ctl-transitions");
  expect_race("discard-oldest-spins", 3, "no-livelock");
}

/// The real ThreadPoolExecutor shows each departure, and passes only if those are allowed.
struct JdkPortTest : ConformFixture {};

CPPUNIT_TEST_FIXTURE(JdkPortTest, names_the_sequential_departures) {
  expect("ctlpool conform --variant jdk --level 1 --scripts 1000 --json -- jdk-port |"
         "jq -c '[.verdict, (.departures | keys[])]'",
         0,
         {R"(["bounded","accepts-without-thread","after-execute-twice","discard-oldest-recurses",)"
          R"("dropped-future-hangs","factory-throws","no-stand-in","terminated-throws"])"});
}

CPPUNIT_TEST_FIXTURE(JdkPortTest, names_the_racy_departures) {
  here_.write("prestart.toml", "[pool]\ncore = 2\nmax = 2\ncore_timeout = true\n"
                               "[clients]\nA = ['prestart_all']\n");
  expect("ctlpool conform --variant jdk --level 3 prestart.toml "
         "$MODELS/races/{rollback-strands-task,"
         "discard-oldest-without-terminate} -- jdk-port",
         0,
         {"departure rollback-strands-task", "departure discard-oldest-without-terminate",
          "departure prestart-without-end"});
}

CPPUNIT_TEST_FIXTURE(JdkPortTest, is_refuted_by_the_reference) {
  expect("ctlpool conform --level 1 -- jdk-port", 1, {"refuted at level 1", "The departure is"});
  expect("ctlpool conform --level 3 $MODELS/suite/stranded.toml -- jdk-port", 1,
         {"b is still queued", "The departure is rollback-strands-task", "pauses at 'factory'"});
}

} // namespace
} // namespace ctlpool::test
