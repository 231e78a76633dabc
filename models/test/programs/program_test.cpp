#include <cppunit/TestCase.h>
#include <cppunit/TestSuite.h>

#include <algorithm>
#include <fstream>
#include <regex>
#include <set>

#include "program/program.hpp"
#include "run/json.hpp"
#include "support/layout.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// See cases.h.
struct Case {
  std::string name;
  std::string outcome;
  std::string options;
  std::set<int> lines{};
  std::string message{};
};

struct CaseFile {
  std::string other_sources;
  std::string flags;
  std::string options;
  std::vector<Case> cases;
};

support::Layout layout() { return support::Layout::of_this_program(); }
std::filesystem::path folder() { return layout().source() / "models/test/programs"; }

CaseFile read_cases(const std::filesystem::path& file) {
  const std::regex head(R"(CASE\((\w+)\) \{ +// (\S+)(.*))");
  const std::regex setting(R"(// (sources|flags|options):(.*))");
  const std::regex message(R"( +// says: (.*))");
  CaseFile found;
  std::vector<Case>& cases = found.cases;
  std::ifstream in(file);
  int number = 1;
  for (std::string line; std::getline(in, line); ++number) {
    if (std::smatch match; line.starts_with("CASE")) {
      CPPUNIT_ASSERT_MESSAGE(line, std::regex_match(line, match, head));
      cases.push_back({match[1], match[2], match[3]});
    } else if (std::regex_match(line, match, setting)) {
      if (match[1] == "sources") found.other_sources += match[2];
      else (match[1] == "flags" ? found.flags : found.options) += match[2];
    } else if (std::regex_match(line, match, message)) {
      CPPUNIT_ASSERT_MESSAGE(line, !cases.empty());
      cases.back().message = match[1];
    } else if (line.ends_with("// here")) {
      CPPUNIT_ASSERT_MESSAGE(line, !cases.empty());
      cases.back().lines.insert(number);
    }
  }
  CPPUNIT_ASSERT(!cases.empty());
  return found;
}

std::string outcome_of(const run::Result& result) {
  return std::string(result.violation ? name_of(result.violation->property)
                                      : name_of(result.verdict));
}

/// Empty if the run went as the case says.
std::string complaint_about(const Case& expected, const Ran& ran) {
  if (!ran.err.empty()) return ran.err;
  if (ran.out.empty()) return "it prints nothing, and exits with " + std::to_string(ran.exit_code);
  const run::Result result = run::record_from_json(ran.out).result;
  if (outcome_of(result) != expected.outcome) return "it is " + outcome_of(result);
  if (ran.exit_code != (result.violation ? 1 : expected.outcome == "incomplete" ? 3 : 0))
    return "it exits with " + std::to_string(ran.exit_code);
  if (ran.out.find(expected.message) == std::string::npos)
    return "it does not say: " + expected.message;
  std::set<int> lines = expected.lines;
  if (lines.empty()) return "";
  const auto& traced = result.violation ? result.violation : result.way_to_limit;
  if (!traced) return "it has no trace to point to a line";
  for (const trace::Participant& party : traced->participants) {
    for (const trace::SourceFrame& frame : party.frames) lines.erase(frame.line);
  }
  return lines.empty() ? "" : "it does not point to line " + std::to_string(*lines.begin());
}

const std::string counts_twice = R"(#include <atomic>
#include <cassert>
#include "count.h"
int main() { assert(count() == COUNT); }
)";

/// Runs the real program on every case of one file.
class CaseFileTest : public CppUnit::TestCase {
public:
  explicit CaseFileTest(const std::string& file) : TestCase("ProgramCases::" + file), file_(file) {}

  void runTest() override {
    const Workspace here;
    const CaseFile found = read_cases(folder() / file_);
    std::string complaints;
    for (const Case& one : found.cases) {
      const Ran ran = here.run("cd $MODELS/test/programs; ctlpool check " + file_ +
                               found.other_sources + " --json --arguments " + one.name +
                               found.options + one.options + " $CASE_OPTIONS --" + found.flags);
      if (const std::string complaint = complaint_about(one, ran); !complaint.empty())
        complaints += one.name + " should be " + one.outcome + ", but " + complaint + "\n";
    }
    CPPUNIT_ASSERT_MESSAGE(complaints, complaints.empty());
  }

private:
  std::string file_;
};

/// One test for each C or C++ file in this folder that is not itself a test.
struct ProgramCases {
  static CppUnit::TestSuite* suite() {
    std::set<std::string> files;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder())) {
      if (program::is_source(file) && !file.stem().string().ends_with("_test"))
        files.insert(file.filename());
    }
    CPPUNIT_ASSERT(!files.empty());
    auto* const all = new CppUnit::TestSuite("ProgramCases");
    for (const std::string& file : files) all->addTest(new CaseFileTest(file));
    return all;
  }
};

CPPUNIT_TEST_SUITE_REGISTRATION(ProgramCases);

class ProgramTest : public CppUnit::TestFixture {
protected:
  Workspace here_;
};

CPPUNIT_TEST_FIXTURE(ProgramTest, examples_are_wrong_and_then_right) {
  for (const auto& [name, property] :
       {std::pair{"own_queue", "no-livelock"}, {"own_handler", "assertions"}}) {
    const std::string check = "ctlpool check $MODELS/examples/" + std::string(name) + ".cpp";
    here_.expect(check, 1, "violated: " + std::string(property));
    here_.expect(check + " -- -DPUT_RIGHT", 0, "\nverified");
  }
}

const std::string strands_on_the_jdk = R"(#include <ctlpool/ctlpool.hpp>
void offer(ctlpool::ThreadPoolExecutor& pool) {
  pool.execute([] {});
}
int main() {
  ctlpool::ThreadPoolExecutor pool({.rejection_handler = ctlpool::DiscardPolicy()});
  std::thread other([&] { offer(pool); });
  offer(pool);
  pool.shutdown();
  other.join();
})";

CPPUNIT_TEST_FIXTURE(ProgramTest, tells_a_variants_fault_in_pool_terms_and_replays_it) {
  here_.write("p.cpp", strands_on_the_jdk);
  const std::string shown = here_.expect(
      "ctlpool check p.cpp --variant jdk --save-schedule s --save-json r.json --html r.html", 1,
      "violated: no-stranded-task");
  for (const char* const part : {"execute task-2", "  add_worker: reserve a slot", "p.cpp:3",
                                 "SHUTDOWN/0", "[task-", "waits for termination"})
    expect_contains(shown, part);
  here_.expect(
      R"(jq -c '[.. | objects | select(.trace) | .trace[-1] | .ctl, (.queue | length)]' r.json)", 0,
      R"([{"state":"SHUTDOWN","count":0},1])");
  here_.expect("grep -o 'execute task-2' r.html", 0, "execute task-2");
  here_.expect("ctlpool replay s", 1, "violated: no-stranded-task");
  here_.expect("ctlpool replay s --variant reference --search", 0, "verified");
}

// Nothing in the program could notice that a worker stays.
CPPUNIT_TEST_FIXTURE(ProgramTest, holds_a_patched_pool_to_its_properties) {
  here_.write("p.cpp", R"(#include <ctlpool/ctlpool.hpp>
int main() { ctlpool::cached_thread_pool().execute([] {}); })");
  here_.expect("cp $MODELS/races/ruby-1066/change.patch .; "
               "ctlpool check p.cpp --patch change.patch --save-schedule s "
               "-- -isystem $MODELS/../executor/include", // as CMake names an installed copy
               1, "violated: pool-size");
  here_.expect("rm change.patch; ctlpool replay s", 1, "violated: pool-size");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, joins_files_and_follows_their_changes) {
  here_.write("my test.cpp", counts_twice);
  here_.write("count.h", "extern \"C\" int count();\n");
  here_.write("count.c", "static int counted = 1;\nint count(void) { return ++counted; }\n");
  const std::string check = "CTLPOOL_CACHE=cache ctlpool check 'my test.cpp' count.c -- -std=c++17";
  here_.expect(check + " -DCOUNT=2", 0, "verified");
  const Ran without_a_compiler =
      here_.run("mkdir bin; ln -s $(command -v ctlpool) bin; PATH=bin " + check + " -DCOUNT=2");
  expect_contains(without_a_compiler.out, "verified");
  here_.expect(check + " -DCOUNT=3", 1, "fails at my test.cpp:4");
  here_.write("count.c", "int count(void) { return 5; }\n");
  here_.expect(check + " -DCOUNT=2", 1, "violated: assertions");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, lets_integers_wrap_if_the_flags_say_so) {
  here_.write("wraps.c", "int most = 0x7fffffff;\nint main(void) { return most + 1 > 0; }\n");
  here_.expect("ctlpool check wraps.c", 1, "a signed integer overflows");
  here_.expect("ctlpool check wraps.c -- -fwrapv", 0, "verified");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, lets_types_alias_if_the_flags_say_so) {
  here_.write("bits.c", "float one = 1;\nint main(void) { return *(int*)&one == 0; }\n");
  here_.expect("ctlpool check bits.c", 1, "a float is read as an int");
  here_.expect("ctlpool check bits.c -- -fno-strict-aliasing", 0, "verified");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, keeps_globals_const_before_main) {
  here_.write("early.cpp", R"(int one = 1;
struct Owner { int id = one; ~Owner() { id = 0; } };
struct Tally { int limit; mutable int count; };
const Owner owner;
const Tally fixed{0, 0}, computed{one, 0};
int counted = ++fixed.count + ++computed.count;
int changed = const_cast<int&>(PART) = 2;
int main() {})");
  for (const std::string part : {"owner.id", "fixed.limit"})
    here_.expect("ctlpool check early.cpp -- -DPART=" + part, 1, "early.cpp:7");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, lets_a_program_write_to_its_arguments) {
  here_.write("words.c", R"(int main(int count, char** words) {
  words[0] = words[1];
  words[0][words[1][0] - '0'] = 0;
  return words[1][1] != 0 || words[count] != 0;
})");
  here_.expect("ctlpool check words.c --arguments 1x", 0, "verified");
  here_.expect("ctlpool check words.c --arguments 3x", 1, "an access runs past the end");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, shows_the_way_to_what_it_cannot_model) {
  here_.write("late.c", R"(#include <pthread.h>
#include <stdio.h>
_Atomic int is_ready;
void* look(void* unused) { return is_ready ? NULL : fopen("a", "r"); }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, look, NULL);
  is_ready = 1;
  return pthread_join(thread, NULL);
})");
  const std::string shown =
      here_.expect("ctlpool check late.c --save-json r.json", 3,
                   "a call of fopen, which the checker cannot model (late.c:4)");
  expect_contains(shown, "incomplete    a call of fopen");
  expect_contains(shown, "is_ready");
  here_.expect("ctlpool report r.json", 3, "comes to it");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, names_the_cause_of_bad_input) {
  here_.write("slip.c", "int main(void) {\n  return zero;\n}\n");
  here_.write("library.c", "int one(void) { return 1; }\n");
  here_.write("again.c", "int one(void) { return 1; }\n");
  for (const auto& [words, message] : std::vector<std::pair<std::string, std::string>>{
           {"slip.c", "slip.c:2:10: error: use of undeclared identifier 'zero'"},
           {"library.c", "the program has no main()"},
           {"library.c again.c", "'one'"},
           {"absent.cpp", "absent.cpp: there is no such file"},
           {"slip.c s1.toml", "s1.toml: a program is checked alone"},
           {"slip.c --engine native", "are for scenarios"},
           {"slip.c --time-outs nevr", "never"},
           {"slip.c --shim nativ", "did you mean 'native'"},
           {"slip.c --variant forced-queue-without-worker", "needs an extension"},
           {"slip.c --allocation-failures all", "did you mean 'any'"},
           {"$MODELS/suite/s1.toml -- -O2", "are for a program"}}) {
    const Ran ran = here_.run("ctlpool check " + words);
    expect_contains(ran.err, message);
    CPPUNIT_ASSERT_EQUAL(2, ran.exit_code);
  }
}

CPPUNIT_TEST_FIXTURE(ProgramTest, replays_a_schedule) {
  const program::Spec spec{
      .folder = folder(), .sources = {"posix.c"}, .arguments = {"futex_reads_twice"}};
  const program::Built built(program::spec_from_json(to_json(spec)), layout());
  engine::Schedule schedule = built.check({}).violation.value().schedule;
  CPPUNIT_ASSERT(built.replay(schedule).violation.value().property == run::Property::no_deadlock);
  schedule.at(1).operation = engine::Operation::join;
  CPPUNIT_ASSERT_EQUAL(std::size_t{1}, built.replay(schedule).moves_made);
}

CPPUNIT_TEST_FIXTURE(ProgramTest, saves_and_replays_stale_accesses) {
  const std::string check = "ctlpool check $MODELS/test/programs/weak_orders.cpp --save-schedule ";
  for (const auto& [name, words] :
       {std::pair("both_loads_miss_the_other_store", "acquire load of"),
        {"a_store_takes_effect_before_an_earlier_one", "release store to"},
        {"a_later_fence_comes_first", "relaxed store of 1"}}) {
    here_.expect(check + "saved --arguments " + name, 1, words);
    here_.expect("ctlpool replay saved", 1, words);
  }
}

CPPUNIT_TEST_FIXTURE(ProgramTest, refuses_a_stale_access_that_the_orders_rule_out) {
  const program::Built built({.folder = folder(),
                              .sources = {"weak_orders.cpp"},
                              .arguments = {"both_loads_miss_the_other_store"}},
                             layout());
  engine::Schedule schedule = built.check({}).violation.value().schedule;
  std::ranges::max_element(schedule, {}, &engine::Move::behind)->behind = 2;
  expect_contains(built.replay(schedule).misfit, "cannot see the older store");
}

CPPUNIT_TEST_FIXTURE(ProgramTest, blames_weak_orders_only_for_a_fault_that_needs_them) {
  here_.write("lost.cpp", R"(#include <atomic>
    #include <cassert>
    #include <thread>
    std::atomic<int> count;
    void add() { count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed); }
    int main() { std::thread other(add); add(); other.join(); assert(count == 2); })");
  const program::Built built({.folder = here_.path(), .sources = {"lost.cpp"}}, layout());
  const run::Result result = built.check({});
  for (const engine::Move& move : result.violation.value().schedule)
    CPPUNIT_ASSERT_EQUAL(0, move.behind);
}

} // namespace
} // namespace ctlpool::test
