#include <pugixml.hpp>

#include "report/ci_formats.hpp"
#include "report/merge.hpp"
#include "report/table.hpp"
#include "run/json.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

using namespace run;
using namespace trace;
using namespace report;
using scenario::Expectation;
using scenario::Fate;

Result result_with(Verdict verdict) {
  Result result{.scenario = "s", .variant = "jdk", .verdict = verdict, .states = 1234};
  result.outcomes = {{{"a", Fate::ran}, {"b", Fate::rejected}}, {{"a", Fate::threw}}};
  result.ctl_transitions = {{ctl_of(Ctl::running, 1), ctl_of(Ctl::stop, 1)}};
  if (verdict == Verdict::incomplete) result.limit = "the time limit";
  if (verdict != Verdict::violated) return result;
  const std::vector<SourceFrame> frames{{"execute", "x/pool.hpp", 7}};
  result.violation = {
      Property::no_deadlock,
      "A waits",
      {{"A", engine::Operation::lock, "takes it", "main_lock", frames, Ctl::shutdown, {"b"}}},
      {{"A", "waits for a lock", frames}},
      {{2, engine::Operation::wake, {1, 0}}}};
  return result;
}

Status status_of(Verdict verdict, const std::optional<Expectation>& expect) {
  return judge(result_with(verdict), expect).status;
}

std::string line_of(std::uint64_t position, const std::string& run = "r") {
  Record record = judge(result_with(Verdict::verified), {});
  record.shard = {(position - 1) % 2 + 1, 2, position, 3, run};
  return to_json(record) + "\n";
}

class ReportTest : public CppUnit::TestFixture {
protected:
  Workspace files_;

  [[nodiscard]] std::vector<Record> merged(const std::string& lines) const {
    files_.write("r.json", lines);
    return merge_shards({files_.path() / "r.json"});
  }

  [[nodiscard]] std::string merge_error(const std::string& lines) const {
    return error_of([&] { return merged(lines); });
  }
};

CPPUNIT_TEST_FIXTURE(ReportTest, an_incomplete_search_never_passes) {
  for (const Expectation& expect : {Expectation{}, Expectation{Property::no_deadlock}})
    CPPUNIT_ASSERT(status_of(Verdict::incomplete, expect) == Status::incomplete);
  std::vector<Record> records;
  for (const auto& [verdict, code] : {std::pair{Verdict::bounded, 0},
                                      {Verdict::incomplete, 3},
                                      {Verdict::violated, 1},
                                      {Verdict::verified, 1}}) {
    records.push_back(judge(result_with(verdict), {}));
    CPPUNIT_ASSERT_EQUAL(code, exit_code_of(records));
  }
  expect_contains(table_foot(records), "2 passed, 1 failed, 1 incomplete; 4,936 states");
}

CPPUNIT_TEST_FIXTURE(ReportTest, an_expected_violation_must_be_that_one) {
  const Expectation deadlock{Property::no_deadlock};
  CPPUNIT_ASSERT(status_of(Verdict::violated, deadlock) == Status::passed);
  CPPUNIT_ASSERT(status_of(Verdict::verified, deadlock) == Status::failed);
  CPPUNIT_ASSERT(status_of(Verdict::bounded, deadlock) == Status::failed);
  CPPUNIT_ASSERT(status_of(Verdict::violated, Expectation{}) == Status::failed);
  expect_contains(judge(result_with(Verdict::violated), Expectation{Property::no_leak}).reason,
                  "expected a violation of no-leak, but no-deadlock is violated");
}

CPPUNIT_TEST_FIXTURE(ReportTest, only_a_full_search_refutes_an_outcome) {
  const Expectation seen{{}, {{{"b", Fate::rejected}}, {{"a", Fate::threw}, {"b", Fate::none}}}};
  CPPUNIT_ASSERT(status_of(Verdict::verified, seen) == Status::passed);
  const Expectation unseen{{}, {{{"a", Fate::threw}, {"b", Fate::rejected}}}};
  expect_contains(judge(result_with(Verdict::verified), unseen).reason,
                  R"(no schedule reaches { a = "threw", b = "rejected" })");
  const Record bounded = judge(result_with(Verdict::bounded), unseen);
  CPPUNIT_ASSERT(bounded.status == Status::passed);
  expect_contains(details(bounded), "not confirmed");
}

CPPUNIT_TEST_FIXTURE(ReportTest, json_keeps_everything) {
  const Record record = judge(result_with(Verdict::violated), {});
  const std::string json = to_json(record);
  expect_contains(json, R"("outcomes":[{"a":"ran","b":"rejected"},{"a":"threw"}])");
  expect_contains(json, R"([[{"state":"RUNNING","count":1},{"state":"STOP","count":1}]])");
  expect_contains(json, R"("violation":{"property":"no-deadlock","message":"A waits","trace":[)");
  const Record read = record_from_json(json);
  CPPUNIT_ASSERT_EQUAL(json, to_json(read));
  CPPUNIT_ASSERT_EQUAL(details(record), details(read));
  CPPUNIT_ASSERT(read.result.violation->schedule == record.result.violation->schedule);
}

CPPUNIT_TEST_FIXTURE(ReportTest, users_text_stays_text) {
  std::vector records{judge(result_with(Verdict::violated), {}),
                      judge(result_with(Verdict::incomplete), {}),
                      judge(result_with(Verdict::verified), {})};
  records[0].result.scenario = "<a b=\"&\">\x01\xFF\uFFFF\u009B\u00E9";
  pugi::xml_document document;
  CPPUNIT_ASSERT(document.load_string(to_junit(records).c_str()));
  const auto value = [&](const char* path) {
    return std::string(document.select_node(path).attribute().value());
  };
  CPPUNIT_ASSERT_EQUAL(std::string("<a b=\"&\">?\uFFFD??\u00E9"),
                       value("//testcase[failure]/@name"));
  CPPUNIT_ASSERT_EQUAL(std::string("stopped by the time limit"), value("//error/@message"));
  CPPUNIT_ASSERT_EQUAL(std::string("3"),
                       value("/testsuites/testsuite[@failures=1][@errors=1]/@tests"));
  CPPUNIT_ASSERT_EQUAL(std::string("::error file=a%2Cb,line=3,title=x%3A y::5%25%0A::error\n"),
                       github_annotation("a,b", 3, "x: y", "5%\n::error"));
}

CPPUNIT_TEST_FIXTURE(ReportTest, merging_notices_what_is_missing) {
  const std::vector<Record> whole =
      merged("\xEF\xBB\xBF" + line_of(2) + "\r\n" + line_of(3) + line_of(1));
  CPPUNIT_ASSERT(whole.size() == 3 && whole[0].shard.position == 1 && exit_code_of(whole) == 0);
  const std::vector<Record> lost = merged(line_of(1) + line_of(3));
  CPPUNIT_ASSERT_EQUAL(exit_incomplete, exit_code_of(lost));
  expect_contains(table_row(lost.back()), "shard 2/2  (1 of its 1 results are missing)");
  expect_contains(table_row(merged(line_of(1) + line_of(2)).back()), "shard 1/2  (1 of its 2");
  const std::string mixed = line_of(1) + line_of(2, "another run") + line_of(3);
  CPPUNIT_ASSERT_EQUAL(exit_incomplete, exit_code_of(merged(mixed)));
}

CPPUNIT_TEST_FIXTURE(ReportTest, merging_refuses_repeats_and_debris) {
  expect_contains(merge_error(line_of(2) + line_of(2)), "r.json:2: shard 2/2 is repeated");
  expect_contains(merge_error(line_of(1) + line_of(2).substr(0, 99)), "r.json:2: not a result of");
  expect_contains(merge_error(line_of(4)), "contradict");
  expect_contains(merge_error(R"({"format_version":2})"), "format version 1 only");
  expect_contains(merge_error(std::string(100000, '[')), "nested too deeply");
  expect_contains(merge_error("\n"), "no result");
}

} // namespace
} // namespace ctlpool::test
