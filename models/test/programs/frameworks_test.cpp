#include <fmt/format.h>

#include <fstream>
#include <map>
#include <sstream>

#include "run/json.hpp"
#include "support/layout.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

/// See frameworks/count.hpp.
struct Row {
  std::string outcome;
  std::string text;
};
using Rows = std::map<std::string, Row>;

Rows expected_of(const std::string& file) {
  constexpr std::string_view mark = "// row ";
  std::ifstream in(support::Layout::of_this_program().source() / "models/test/frameworks" / file);
  Rows rows;
  int number = 1;
  for (std::string line; std::getline(in, line); ++number) {
    if (line.find(mark) == std::string::npos) continue;
    std::istringstream fields(line.substr(line.find(mark) + mark.size()));
    std::string name;
    Row row;
    std::string bar;
    std::getline(fields, name, '|') >> row.outcome >> bar >> std::ws;
    std::getline(fields, row.text);
    if (const std::size_t at = row.text.find('@'); at != std::string::npos)
      row.text.replace(at, 1, fmt::format("{}:{}", file, number));
    rows[name.substr(0, name.size() - 1)] = row;
  }
  return rows;
}

Rows rows_in(const std::string& report) {
  Rows rows;
  std::istringstream in(report);
  for (std::string line; std::getline(in, line);) {
    const run::Result result = run::record_from_json(line).result;
    rows[result.scenario] =
        result.violation
            ? Row{std::string(name_of(result.violation->property)), result.violation->message}
            : Row{std::string(name_of(result.verdict)), result.limit};
  }
  return rows;
}

std::string outcomes_of(const Rows& rows) {
  std::string text;
  for (const auto& [name, row] : rows) text += name + ": " + row.outcome + "\n";
  return text;
}

std::string check(const std::string& words) {
  return "(cd $MODELS/test/frameworks; ctlpool check " + words + ")";
}

class FrameworksTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  void expect_its_rows(const std::string& file) const {
    const Ran ran = here_.run(check(file + " --json"));
    CPPUNIT_ASSERT_EQUAL_MESSAGE(ran.err, 1, ran.exit_code);
    const Rows expected = expected_of(file);
    const Rows found = rows_in(ran.out);
    CPPUNIT_ASSERT_EQUAL(outcomes_of(expected), outcomes_of(found));
    for (const auto& [name, row] : expected) expect_contains(found.at(name).text, row.text);
  }

  [[nodiscard]] std::string outcomes_with(const std::string& filter) const {
    return outcomes_of(rows_in(here_.run(check("doctest.cpp --json --filter=" + filter)).out));
  }
};

CPPUNIT_TEST_FIXTURE(FrameworksTest, googletest) { expect_its_rows("gtest.cpp"); }
CPPUNIT_TEST_FIXTURE(FrameworksTest, doctest) { expect_its_rows("doctest.cpp"); }
CPPUNIT_TEST_FIXTURE(FrameworksTest, catch2) { expect_its_rows("catch2.cpp"); }
CPPUNIT_TEST_FIXTURE(FrameworksTest, cppunit) { expect_its_rows("cppunit.cpp"); }

CPPUNIT_TEST_FIXTURE(FrameworksTest, a_filter_chooses_tests) {
  CPPUNIT_ASSERT_EQUAL(std::string("safe: verified\nsmall<int>: verified\n"),
                       outcomes_with("'safe,sm*,-*long*'"));
  CPPUNIT_ASSERT_EQUAL(std::string("skipped: assertions\n"), outcomes_with("skipped"));
  here_.expect(check("doctest.cpp --filter 's*,-sh*,-sm*'"), 0, "skipped is disabled");
}

CPPUNIT_TEST_FIXTURE(FrameworksTest, a_filter_that_chooses_nothing_is_an_error) {
  here_.expect(check("doctest.cpp --filter safe,sfae"), 2, "no test matches 'sfae'");
  here_.expect(check("doctest.cpp --filter='-*'"), 2, "leaves no test");
  here_.expect(check("doctest.cpp --filter 'skip*'"), 2, "only disabled tests");
  here_.expect("ctlpool check $MODELS/bench/s5.toml --filter s5", 2, "--filter is for tests");
}

CPPUNIT_TEST_FIXTURE(FrameworksTest, the_schedule_of_one_test_replays) {
  const std::string schedule = here_.path() / "racy.schedule";
  here_.expect(check("doctest.cpp --filter safe,racy --save-schedule " + schedule), 1, "racy");
  here_.expect("ctlpool replay racy.schedule", 1, "REQUIRE( 1 == 2 )");
}

CPPUNIT_TEST_FIXTURE(FrameworksTest, a_test_that_never_runs_is_not_verified) {
  here_.write("idle.cpp", "#include <doctest/doctest.h>\nTEST_CASE(\"wrong\") { CHECK(false); }\n"
                          "int main() {}\n");
  here_.expect("ctlpool check idle.cpp", 3, "never runs the test");
}

CPPUNIT_TEST_FIXTURE(FrameworksTest, a_file_with_no_tests_is_an_error) {
  here_.write("empty.cpp", "#include <doctest/doctest.h>\n");
  here_.expect("ctlpool check empty.cpp", 2, "empty.cpp has no tests");
}

} // namespace
} // namespace ctlpool::test
