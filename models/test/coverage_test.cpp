#include "coverage/gaps.hpp"
#include "test/expect.hpp"
#include "test/workspace.hpp"

namespace ctlpool::test {
namespace {

const std::string excuse = R"([[gap]]
file = "a.hpp"
missed = ["condition 1 false: if (x) f();"]
)";

class CoverageTest : public CppUnit::TestFixture {
protected:
  Workspace here_;

  [[nodiscard]] std::string complaints(bool took_both_ways, const std::string& exceptions,
                                       const std::string& second_line = "") const {
    here_.write("include/a.hpp", "  if (x) f(); // why\n" + second_line);
    here_.write("exceptions.toml", exceptions);
    const coverage::Reached reached{{{"a.hpp", 1, 0, 0, "line"}, true},
                                    {{"a.hpp", 1, 7, 0, "false"}, took_both_ways},
                                    {{"a.hpp", 1, 7, 0, "true"}, true}};
    std::string all;
    for (const std::string& complaint :
         audit(reached, here_.path() / "include", here_.path() / "exceptions.toml").complaints)
      all += complaint;
    return all;
  }
};

CPPUNIT_TEST_FIXTURE(CoverageTest, complains_of_a_gap_until_it_has_a_reason) {
  expect_contains(complaints(false, ""), "a.hpp:1: missed condition 1 false: if (x) f();");
  expect_contains(error_of([&] { return complaints(false, excuse); }), "needs a reason");
  CPPUNIT_ASSERT_EQUAL(std::string(), complaints(false, excuse + "reason = 'x is never 0'"));
}

CPPUNIT_TEST_FIXTURE(CoverageTest, complains_of_a_reason_without_a_gap) {
  CPPUNIT_ASSERT_EQUAL(std::string(), complaints(true, ""));
  expect_contains(complaints(true, excuse + "reason = 'stale'"), ":3: this gap no longer exists");
}

CPPUNIT_TEST_FIXTURE(CoverageTest, complains_of_code_that_was_never_compiled) {
  expect_contains(complaints(true, "", "return g();\n"), "a.hpp:2: missed line");
}

} // namespace
} // namespace ctlpool::test
