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
  CPPUNIT_TEST_SUITE(BrokenPortTest);
  CPPUNIT_TEST(reports_a_crash_with_a_minimal_script);
  CPPUNIT_TEST(reports_an_exit);
  CPPUNIT_TEST(reports_a_hang);
  CPPUNIT_TEST(reports_garbage);
  CPPUNIT_TEST(reports_endless_output);
  CPPUNIT_TEST(accepts_blank_lines_and_crlf);
  CPPUNIT_TEST(leaves_no_process_behind);
  CPPUNIT_TEST(names_the_cause_of_bad_usage);
  CPPUNIT_TEST_SUITE_END();

  /// The native port, except that it does `mischief` when it is told to purge.
  std::string conform_with(const std::string& mischief, const std::string& options = "") const {
    here_.write("port", "coproc native-port\nwhile read -r line; do\n"
                        "  if [[ $line == *purge* ]]; then " +
                            mischief +
                            "; fi\n"
                            "  echo \"$line\" >&${COPROC[1]}; read -r line <&${COPROC[0]}\n"
                            "  echo \"$line\"\ndone\n");
    return "ctlpool conform --level 1 " + options + " -- bash port";
  }

  const std::string last_command_ = R"(last command: {"do":"step","step":"purge"})";

  void reports_a_crash_with_a_minimal_script() {
    expect("ulimit -c 0; " + conform_with("kill -SEGV $$"), 1,
           {"killed by signal 11 (Segmentation fault)", last_command_, "  1. purge\n[exit"});
  }

  void reports_an_exit() {
    expect(conform_with("printf half; exit 7"), 1,
           {"exited with status 7, after the unfinished line 'half'", last_command_});
    expect("ctlpool conform --level 1 -- true", 1,
           {"exited with status 0", R"(last command: {"do":"hello","version":1})"});
  }

  void reports_a_hang() {
    expect(conform_with("sleep 600", "--patience 700 --commands 1"), 1,
           {"gave no answer within 0.7 s", last_command_});
  }

  void reports_garbage() {
    expect(conform_with(R"(printf 'debug \033[2J\377\n')"), 1,
           {"printed 'debug ?[2J?', but the line is not JSON", last_command_});
    expect(conform_with("echo {}", "--json") + " | jq -r .violation.message", 0,
           {R"("state" is missing)", last_command_});
  }

  void reports_endless_output() {
    expect("ctlpool conform --level 1 -- cat /dev/zero", 1, {"a line of more than 65536 bytes"});
    expect("ctlpool conform --level 1 --patience 100 -- yes ''", 1, {"gave no answer"});
  }

  void accepts_blank_lines_and_crlf() {
    expect(R"(ctlpool conform --level 1 --scripts 5 -- sh -c "native-port | sed -u 's/$/\r\n/'")",
           0, {"5 scripts of 30 commands agree"});
  }

  void leaves_no_process_behind() {
    here_.write("port", "trap '' TERM INT HUP; sleep 600 & echo $$ $! >new; mv new pids; wait\n");
    const std::string none_left = R"(
      pids=$(<pids)
      for try in {1..100}; do
        ps -o stat= -p "$pids" | grep -qv Z || { echo none left; exit; }; sleep 0.05
      done)";
    expect("ctlpool conform --level 1 --patience 1000 -- bash port; test -s pids || exit" +
               none_left,
           0, {"gave no answer", "none left"});
    for (const std::string signal : {"INT", "TERM", "KILL"}) {
      expect("set -m; rm pids; ctlpool conform --level 1 --patience 600000 -- bash port &\n"
             "until test -s pids; do sleep 0.02; done; kill -" +
                 signal + " $!" + none_left,
             0, {"none left"});
    }
  }

  void names_the_cause_of_bad_usage() {
    expect("ctlpool conform", 2, {"the port's command is missing"});
    expect("ctlpool conform java Port", 2, {"the port's command is missing"});
    expect("ctlpool conform --level 1 -- ./absent", 2, {"cannot run './absent': No such file"});
    expect("ctlpool conform --variant jkd -- native-port", 2, {"did you mean 'jdk'?"});
    here_.write("bad.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['exeute a']\n");
    expect("ctlpool conform bad.toml -- native-port", 2, {"bad.toml:5:", "did you mean"});
  }
};

/// The native port, built on an executor with a bug: see properties/seeded/rules.mk.
class SeededPortTest : public ConformFixture {
  CPPUNIT_TEST_SUITE(SeededPortTest);
  CPPUNIT_TEST(shrinks_sequential_bugs_to_minimal_scripts);
  CPPUNIT_TEST(saves_requests_that_repeat_the_failure);
  CPPUNIT_TEST_SUITE_END();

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

  void shrinks_sequential_bugs_to_minimal_scripts() {
    expect_shrunk("count-lost", "completed: expected 1, the port has 0", "execute");
    expect_shrunk("old-keep-alive", "workers: expected 0, the port has 1", "set_keep_alive");
    expect_shrunk("core-stays-untimed", "workers: expected 0, the port has 1", "set_core");
  }

  void saves_requests_that_repeat_the_failure() {
    expect("ctlpool conform --level 1 --save run.jsonl -- " + port("count-lost") +
               " >/dev/null\nfor port in native-port " + port("count-lost") +
               "; do $port <run.jsonl | tail -1 | jq -j .completed; done",
           0, {"10[exit"});
  }
};

CPPUNIT_TEST_SUITE_REGISTRATION(BrokenPortTest);
CPPUNIT_TEST_SUITE_REGISTRATION(SeededPortTest);

} // namespace
} // namespace ctlpool::test
