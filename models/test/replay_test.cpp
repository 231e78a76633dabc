#include "replay/schedule_file.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

const std::string stranded = "ctlpool check $MODELS/suite/stranded.toml";
const std::string hangs = "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['await']\n";
const std::string trace = " --json | jq -c .violation.trace";

class ReplayTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  void save_stranded() const {
    here_.expect(stranded + " --variant jdk --save-schedule s", 1, "no-stranded-task");
  }

  /// Changes the file `s`, and gives it the right checksum.
  template <class Change> void rewrite(Change change) const {
    replay::SavedSchedule saved = replay::parse(here_.read("s"), "s");
    change(saved);
    here_.write("s", to_text(saved));
  }
};

CPPUNIT_TEST_FIXTURE(ReplayTest, takes_the_same_steps_every_time) {
  here_.expect("cp $MODELS/suite/stranded.toml . && ctlpool check stranded.toml --variant jdk "
               "--save-schedule s" +
                   trace +
                   " >found; rm stranded.toml; for i in 1 2 3; do "
                   "ctlpool replay s" +
                   trace + " | cmp - found || exit; done; cat found",
               0, "give the slot back");
  here_.expect("ctlpool replay s", 1, "violated: no-stranded-task");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, carries_the_users_patch) {
  here_.expect(stranded + " --patch <(cat $MODELS/variants/jdk.patch) --save-schedule s", 1,
               "no-stranded-task");
  here_.expect("ctlpool replay s", 1, "violated: no-stranded-task");
  here_.expect("ctlpool replay s --variant reference", 3, "no longer fits");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, carries_the_users_extension) {
  here_.write("drop.hpp", R"(struct Extension {
    template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& options) {
      options.terminated = [] { ctlpool::this_thread::sleep_for<Shim>(ctlpool::forever); };
    }
  };)");
  here_.write("stop.toml", "[pool]\ncore = 1\nmax = 1\n[clients]\nA = ['shutdown']\n");
  // A pipe, so that both commands compile the same copy.
  here_.expect("ctlpool check stop.toml --extension <(cat drop.hpp) --save-schedule s", 1,
               "violated: termination");
  here_.expect("rm drop.hpp; ctlpool replay s", 1, "violated: termination");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, follows_a_program_to_another_folder) {
  here_.write("one/lost.c", R"(#include <assert.h>
    #include <pthread.h>
    #include <stdatomic.h>
    atomic_int total;
    static void* add(void* unused) {
      atomic_store(&total, atomic_load(&total) + 1);
      return unused;
    }
    int main(void) {
      pthread_t other;
      pthread_create(&other, 0, add, 0);
      add(0);
      pthread_join(other, 0);
      assert(total == WANTED);
    })");
  here_.expect("cd one; mkdir bugs; ctlpool check lost.c --save-schedule bugs/s -- -DWANTED=2", 1,
               "read total: 0 (stale)");
  expect_contains(here_.expect("mv one two; ctlpool replay two/bugs/s", 1, "violated: assertions"),
                  "lost.c:6   atomic_store(&total,");
  here_.expect("touch e.hpp; ctlpool replay two/bugs/s --extension e.hpp", 2, "is for scenarios");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, a_misfit_names_its_step_and_never_passes) {
  save_stranded();
  const std::string output =
      here_.expect("mv s 'it is'; ctlpool replay 'it is' --variant reference", 3,
                   "the schedule no longer fits at step ");
  expect_contains(output,
                  "A's load in try_execute: now it happens in queue_is_orphaned (pool.hpp:");
  const std::string offer = "ctlpool replay 'it is' --variant reference --search";
  expect_contains(output, "for a fresh search: " + offer);
  here_.expect(offer, 0, "verified");

  save_stranded();
  rewrite([](replay::SavedSchedule& saved) { saved.moves.at(9).move.thread = 200; });
  expect_contains(here_.expect("ctlpool replay s --variant jdk", 3, "at step 10 of"),
                  "does not exist");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, a_schedule_that_no_longer_fails_is_incomplete) {
  save_stranded();
  rewrite([](replay::SavedSchedule& saved) { saved.moves.resize(8); });
  here_.expect("ctlpool replay s", 3, "all 8 steps fit, but no-stranded-task no longer breaks");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, refits_a_schedule_whose_code_has_changed) {
  save_stranded();
  rewrite([](replay::SavedSchedule& saved) {
    saved.moves.erase(saved.moves.begin() + 12);
    saved.moves.at(9).function = "renamed";
    saved.moves.insert(saved.moves.begin() + 6, {{1, engine::Operation::notify}, "A", "gone"});
    saved.moves.pop_back();
  });
  here_.expect("ctlpool replay s --variant jdk", 3, "no longer fits");
  expect_contains(here_.expect("ctlpool replay s --save-schedule new", 1, "were refitted"),
                  "violated: no-stranded-task");
  here_.expect("ctlpool replay new --variant jdk", 1, "violated: no-stranded-task");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, a_livelock_is_confirmed) {
  here_.expect("ctlpool races discard-oldest-spins --save-schedule s", 0, "no-livelock");
  here_.expect("ctlpool replay s", 1, "violated: no-livelock");
  rewrite([](replay::SavedSchedule& saved) { saved.moves.resize(3); });
  here_.expect("ctlpool replay s --variant reference", 3, "no-livelock no longer breaks");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, a_checkout_on_windows_changes_nothing) {
  save_stranded();
  here_.expect("{ printf '\\xEF\\xBB\\xBF'; sed 's/$/\\r/' s; } >w; ctlpool replay w", 1,
               "violated: no-stranded-task");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, refuses_a_damaged_file) {
  save_stranded();
  for (const auto& [make, complaint] : std::vector<std::pair<std::string, std::string>>{
           {"head -n 20 s", "bad:21: the schedule is cut short"},
           {"true", "bad:1: the schedule is cut short"},
           {"sed 20d s", "bad: the checksum is wrong"},
           {"sed 's/core = 1/core = 0/' s", "bad: the checksum is wrong"},
           {"sed 's/\"jdk\"/\"jdk8\"/' s", "bad: the checksum is wrong"},
           {"jq 'del(.checksum)' s", "bad: this is not a schedule as it was saved"},
           {"sed 's/version\": 1/version\": 2/' s", "format version 1 only"},
           {"cat s s", "this is not a schedule as it was saved"},
           {"cat $MODELS/suite/stranded.toml", "bad:1: this is not a schedule"},
           {"echo '{\"format\": 3}'", "this is not a file that --save-schedule wrote"},
           {"yes [ | head -n 1000000", "nested too deeply"}})
    here_.expect(make + " >bad; ctlpool replay bad", 2, complaint);
  here_.expect("ctlpool replay /dev/zero", 2, "/dev/zero: ");
  here_.expect("ctlpool replay absent", 2, "absent: No such file");
  rewrite([](replay::SavedSchedule& saved) { saved.code.patch = {"../up.patch", ""}; });
  here_.expect("ctlpool replay s", 2, "'../up.patch' is not the name of a file");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, every_cut_is_refused) {
  const std::string text = replay::to_text({"s",
                                            scenario::Property::hooks,
                                            false,
                                            hangs,
                                            {"jdk", {{"a.patch", "[[[[[[[[[\\\"\xFF"}}},
                                            {{{1, engine::Operation::wake, {1}}, "A", "take"}}});
  CPPUNIT_ASSERT_EQUAL(text, to_text(replay::parse(text, "s")));
  for (std::size_t length = 0; length + 1 < text.size(); ++length)
    expect_contains(error_of([&] { return replay::parse(text.substr(0, length), "s"); }), "s:");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, says_what_was_saved) {
  here_.write("a.toml", hangs + "[expect]\nverdict = 'violated'\nproperty = 'no-deadlock'\n");
  here_.write("b.toml", hangs);
  here_.expect("ctlpool check a.toml b.toml --save-schedule s", 1,
               "of 2 violations, s holds that of b");
  here_.expect("ctlpool check a.toml --save-schedule s && ctlpool replay s", 1,
               "FAILED: no-deadlock");
  here_.expect(stranded + " --save-schedule none && test ! -e none", 0, "none was not written");
  here_.expect("ctlpool check b.toml --engine native --save-schedule s", 2,
               "needs the cached engine");
  here_.expect("ctlpool check --save-schedule a.toml b.toml", 2, "will not write");
}

CPPUNIT_TEST_FIXTURE(ReplayTest, gdb_stops_in_the_executor) {
  save_stranded();
  const std::string output = here_.expect(
      R"(headers=$(ctlpool replay s | sed -n 's/.*the files are in //p')
         line=$(grep -n -m1 -F 'the reservation may have been' "$headers/pool.hpp")
         gdb -nx -batch -ex 'set breakpoint pending on' -ex "break pool.hpp:${line%%:*}" -ex run \
           -ex backtrace -ex continue --args ctlpool replay s)",
      0, "exited with code 01");
  for (const char* part : {"Breakpoint 1", "add_worker_failed", "try_terminate();", "try_execute"})
    expect_contains(output, part);
}

CPPUNIT_TEST_FIXTURE(ReplayTest, gdb_stops_at_the_failure_and_shows_variables) {
  here_.write("p.c", R"(#include <assert.h>
#include <pthread.h>
int shared = 1;
void* set(void* place) { *(int*)place = shared = 30; return 0; }
int main(void) {
  int early = shared + 1, in_memory = 0;
  shared = early;
  pthread_t other;
  pthread_create(&other, 0, set, &in_memory);
  pthread_join(other, 0);
  assert(!in_memory);
})");
  const std::string replay = here_.expect(
      "ctlpool check p.c --save-schedule s >/dev/null; ctlpool replay s --debug", 1, "p.c:11");
  CPPUNIT_ASSERT_MESSAGE(replay, replay.find("refitted") == std::string::npos);
  const std::string output = here_.expect(
      R"(gdb -nx -batch -ex run -ex 'frame apply all -s printf "%d %d %d\n", early, in_memory, shared' \
           -ex continue --args ctlpool replay s --debug)",
      0, "exited with code 01");
  for (const char* part : {"SIGTRAP", "assert(!in_memory);", "2 30 30"})
    expect_contains(output, part);
}

/// These files are never written again.
CPPUNIT_TEST_FIXTURE(ReplayTest, replays_a_program_schedule_of_version_1) {
  const std::string output = here_.expect(
      "ctlpool replay $MODELS/test/fixtures/version-1-program.schedule", 1, "violated: assertions");
  CPPUNIT_ASSERT_MESSAGE(output, output.find("no longer fits") == std::string::npos);
}

CPPUNIT_TEST_FIXTURE(ReplayTest, opens_the_files_of_version_1) {
  const std::string fixtures = "$MODELS/test/fixtures/";
  here_.expect("ctlpool replay " + fixtures + "version-1.schedule --search", 1, "no-deadlock");
  here_.expect("ctlpool replay " + fixtures + "version-1.schedule", 1, "violated: no-deadlock");
  here_.expect("ctlpool replay " + fixtures + "version-1-stranded.schedule", 1,
               "violated: no-stranded-task");
  here_.expect("ctlpool report " + fixtures + "version-1.json --html page.html", 1,
               "add_worker: reserve a slot");
}

} // namespace
} // namespace ctlpool::test
