// clang-format off
#include <cppunit/extensions/HelperMacros.h>

#include "count.hpp"

struct Count : CppUnit::TestFixture {
  CPPUNIT_TEST_SUITE(Count);
  CPPUNIT_TEST_PARAMETERIZED(counts, {true, false});
  CPPUNIT_TEST(in_a_thread);
  CPPUNIT_TEST(race);
  CPPUNIT_TEST(is_torn_down);
  CPPUNIT_TEST(near);
  CPPUNIT_TEST_EXCEPTION(throws, std::runtime_error);
  CPPUNIT_TEST_EXCEPTION(does_not_throw, std::runtime_error);
  CPPUNIT_TEST_FAIL(should_fail);
  CPPUNIT_TEST_SUITE_END();

public:
  int stage = 0;
  void setUp() override { stage = 1; }
  void tearDown() override { CPPUNIT_ASSERT(stage == 1); }

  // row Count::counts with parameter: 1 | verified |
  void counts(bool is_safe) { CPPUNIT_ASSERT_EQUAL(2, count(is_safe)); } // row Count::counts with parameter: 0 | assertions | @: equality assertion failed - Expected: 2 - Actual: 1
  void in_a_thread() { std::thread([] { CPPUNIT_FAIL("no"); }).join(); } // row Count::in_a_thread | assertions | @: forced failure - no
  void race() { in_two_threads([&] { CPPUNIT_ASSERT(true); stage = 1; CPPUNIT_ASSERT(true); }); } // row Count::race | no-data-race |
  void is_torn_down() { stage = 2; } // row Count::is_torn_down | assertions | stage == 1
  void near() { CPPUNIT_ASSERT_DOUBLES_EQUAL(1.0, 2.0, 0.5); } // row Count::near | assertions | @
  void throws() { fail_to_work(); } // row Count::throws | verified |
  void does_not_throw() {} // row Count::does_not_throw | assertions | expected exception not thrown
  void should_fail() {} // row Count::should_fail | incomplete | meant to fail
};
CPPUNIT_TEST_SUITE_NAMED_REGISTRATION(Count, "named");
