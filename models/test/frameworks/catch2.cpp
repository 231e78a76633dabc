// clang-format off
#define CATCH_CONFIG_RUNNER
#include <catch2/catch_test_macros.hpp>

#include "count.hpp"

TEST_CASE("safe") { CHECK(count(true) == 2); } // row safe | verified |
TEST_CASE("racy") { INFO("round " << 7); REQUIRE(count(false) == 2); } // row racy | assertions | @: REQUIRE( count(false) == 2 ) with expansion: 1 == 2; round 7
TEST_CASE("hidden", "[.slow]") { FAIL(); }
TEST_CASE("should fail", "[!shouldfail]") {} // row should fail | incomplete | shouldfail
TEST_CASE("skipped") { SKIP("why"); } // row skipped | incomplete | SKIP
TEST_CASE("in a thread") { std::thread([] { CHECK_FALSE(true); }).join(); } // row in a thread | assertions | @: CHECK_FALSE
TEST_CASE("race") { int plain = 0; in_two_threads([&] { CHECK(true); ++plain; CHECK(true); }); } // row race | no-data-race |

TEST_CASE("kinds hold") { // row kinds hold | verified |
  CHECK_NOFAIL(false);
  CHECK(1.0 == Approx(1.000001));
  CHECK_THROWS_WITH(fail_to_work(), Catch::EndsWith("order"));
}
TEST_CASE("near") { CHECK(1.0 == Approx(1.1)); } // row near | assertions | Approx( 1.1 )
TEST_CASE("no throw") { CHECK_THROWS(0); } // row no throw | assertions | no exception was thrown
TEST_CASE("wrong text") { CHECK_THROWS_WITH(fail_to_work(), Catch::EndsWith("out")); } // row wrong text | assertions | ends with
TEST_CASE("wrong type") { CHECK_THROWS_AS(fail_to_work(), int); } // row wrong type | assertions | out of order

struct Fixture { int sum = 1; };
TEST_CASE_METHOD(Fixture, "last value and section") { // row last value and section | assertions | 4 == 4
  static int runs = 0;
  ++runs;
  const int value = GENERATE(1, 2);
  CAPTURE(value);
  SECTION("a") { CHECK(sum++ == 1); }
  SECTION("b") { if (value == 2) CHECK_FALSE(runs == 4); }
}

int main(int count, char** arguments) { return Catch::Session().run(count, arguments); }
