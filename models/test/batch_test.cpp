#include <sys/resource.h>
#include <unistd.h>

#include <csignal>

#include "run/batch.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

using namespace run;
using namespace support;
using engine::Settings;
using run::Record;
using run::Result;
using run::Status;

Result verified(std::uint64_t states) {
  return {.scenario = {}, .variant = {}, .verdict = run::Verdict::verified, .states = states};
}

[[noreturn]] Result hang(const Settings& settings) {
  settings.on_progress({.states = 77});
  for (;;) pause();
}

std::vector<Record> run(const std::vector<Search>& searches, const BatchSettings& settings = {}) {
  std::vector<Job> jobs;
  for (const Search& search : searches)
    jobs.push_back({std::to_string(jobs.size()), "", "reference", {}, search});
  std::vector<Record> records;
  run_batch(jobs, settings, [&](Record record) { records.push_back(std::move(record)); });
  return records;
}

void expect_incomplete(const Record& record, std::string_view limit) {
  CPPUNIT_ASSERT(record.status == Status::incomplete);
  expect_contains(record.result.limit, limit);
}

/// The searches here are stand-ins that end in every way that a real one could.
class BatchTest : public CppUnit::TestFixture {};

CPPUNIT_TEST_FIXTURE(BatchTest, runs_at_once_and_delivers_in_order) {
  const support::Pipe pipe;
  const auto waits_for_the_third = [&](const Settings&) {
    std::string text;
    pipe.reader.read_more(text);
    return verified(1);
  };
  const auto second = [](const Settings&) { return verified(2); };
  const auto third = [&](const Settings&) {
    support::write_all(pipe.writer.get(), "x", "the pipe");
    return verified(3);
  };
  const auto records =
      run({waits_for_the_third, second, third}, {{.time_limit_seconds = 20, .jobs = 2}});
  for (std::size_t i = 0; i < 3; ++i) CPPUNIT_ASSERT_EQUAL(i + 1, records.at(i).result.states);
}

CPPUNIT_TEST_FIXTURE(BatchTest, gives_a_lone_search_all_cores) {
  const Search cores = [](const Settings& settings) { return verified(settings.jobs); };
  CPPUNIT_ASSERT(run({cores}, {{.jobs = 4}}).at(0).result.states == 4);
  CPPUNIT_ASSERT(run({cores, cores}, {{.jobs = 4}}).at(0).result.states == 1);
  const Search memory = [](const Settings& given) { return verified(*given.memory_limit_bytes); };
  CPPUNIT_ASSERT_EQUAL(safe_memory_limit(2), run({memory, memory}, {{.jobs = 4}})[0].result.states);
}

CPPUNIT_TEST_FIXTURE(BatchTest, only_a_quick_pass_hands_its_process_on) {
  const auto ends_as = [](Verdict verdict, double seconds) {
    return [=](const Settings&) {
      Result result = verified(getpid());
      result.verdict = verdict;
      result.seconds = seconds;
      return result;
    };
  };
  const Search quick = ends_as(Verdict::verified, 0.001);
  const auto records =
      run({quick, ends_as(Verdict::verified, 9), quick, ends_as(Verdict::incomplete, 0.001), quick},
          {{.jobs = 1}});
  std::string hand_overs;
  for (std::size_t next = 1; next < records.size(); ++next)
    hand_overs += records[next].result.states == records[next - 1].result.states ? '+' : '-';
  CPPUNIT_ASSERT_EQUAL(std::string("+-+-"), hand_overs);
}

CPPUNIT_TEST_FIXTURE(BatchTest, carries_a_result_larger_than_a_pipe) {
  Result large = verified(1);
  large.notes.assign(1000, std::string(1000, 'x'));
  CPPUNIT_ASSERT(run({[&](const Settings&) { return large; }}).at(0).result.notes == large.notes);
}

CPPUNIT_TEST_FIXTURE(BatchTest, a_search_that_dies_is_incomplete) {
  const auto dies_of = [](int signal) {
    return [signal](const Settings&) {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      std::raise(signal);
      return verified(1);
    };
  };
  const auto records =
      run({dies_of(SIGKILL), dies_of(SIGSEGV), [](const Settings&) -> Result { _exit(0); },
           [](const Settings&) -> Result { throw std::bad_alloc(); },
           [](const Settings&) -> Result { throw std::logic_error("oops"); },
           [](const Settings&) { return verified(1); }});
  expect_incomplete(records.at(0), "SIGKILL");
  expect_incomplete(records.at(1), "Segmentation fault");
  expect_incomplete(records.at(2), "early exit");
  expect_incomplete(records.at(3), "memory");
  expect_incomplete(records.at(4), "oops");
  CPPUNIT_ASSERT(records.at(5).status == Status::passed);
}

CPPUNIT_TEST_FIXTURE(BatchTest, kills_a_search_that_overruns) {
  const auto records = run({hang}, {.search = {.time_limit_seconds = 0.2}, .grace_seconds = 0.3});
  expect_incomplete(records.at(0), "the time limit");
  CPPUNIT_ASSERT(records[0].result.states == 77 && records[0].result.seconds >= 0.5);
}

CPPUNIT_TEST_FIXTURE(BatchTest, ctrl_c_keeps_the_progress) {
  const auto interrupted = [](const Settings& settings) {
    kill(getppid(), SIGINT);
    while (!*settings.cancelled) usleep(1000);
    return Result{.scenario = {}, .variant = {}, .states = 42};
  };
  const auto records = run({interrupted, hang}, {{.jobs = 1}});
  expect_incomplete(records.at(0), "Ctrl-C");
  CPPUNIT_ASSERT(records[0].result.states == 42);
  expect_incomplete(records.at(1), "Ctrl-C before it began");
}

CPPUNIT_TEST_FIXTURE(BatchTest, the_memory_limit_is_known_by_its_kind) {
  const auto stopped = [](engine::Limit::Kind kind) {
    return [kind](const Settings&) {
      return Result{.scenario = {}, .variant = {}, .limit = "any words", .limit_kind = kind};
    };
  };
  const auto records =
      run({stopped(engine::Limit::Kind::memory), stopped(engine::Limit::Kind::time)},
          {{.memory_limit_bytes = 5U << 20U, .jobs = 1}});
  expect_contains(records.at(0).result.notes.at(0), "was 5 MiB; see --memory-limit");
  CPPUNIT_ASSERT(records.at(1).result.notes.empty());
}

CPPUNIT_TEST_FIXTURE(BatchTest, shards_split_the_jobs) {
  const std::vector<Search> five(5, [](const Settings&) { return verified(1); });
  std::string names;
  for (std::uint64_t index = 1; index <= 3; ++index) {
    for (const Record& record : run(five, {.shard = {index, 3}})) names += record.result.scenario;
  }
  CPPUNIT_ASSERT_EQUAL(std::string("03142"), names);
  CPPUNIT_ASSERT(run(five, {.shard = {6, 6}}).empty());
}

CPPUNIT_TEST_FIXTURE(BatchTest, reads_the_tightest_cgroup_limit) {
  const Workspace root;
  CPPUNIT_ASSERT(!cgroup_memory_limit(root.path()));
  root.write("proc/self/cgroup", "4:memory:/old\n0::/outer/inner\n");
  root.write("sys/fs/cgroup/outer/inner/memory.max", "max\n");
  root.write("sys/fs/cgroup/outer/memory.max", "5000\n");
  CPPUNIT_ASSERT(cgroup_memory_limit(root.path()) == 5000U);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "3000\n");
  CPPUNIT_ASSERT(cgroup_memory_limit(root.path()) == 3000U);
}

} // namespace
} // namespace ctlpool::test
