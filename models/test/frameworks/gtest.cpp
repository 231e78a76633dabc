// clang-format off
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "count.hpp"

TEST(Count, safe) { EXPECT_EQ(count(true), 2); } // row Count.safe | verified |
TEST(Count, racy) { EXPECT_EQ(count(false), 2) << "lost"; } // row Count.racy | assertions | @: Expected equality of these values: count(false) (which is 1) and 2; lost
TEST(Count, DISABLED_wrong) { FAIL(); }

TEST(Threads, fail) { std::thread([] { SCOPED_TRACE("inner"); ASSERT_TRUE(false); }).join(); } // row Threads.fail | assertions | Expected: true; @: inner
TEST(Threads, race) { // row Threads.race | no-data-race |
  int plain = 0;
  in_two_threads([&] { SCOPED_TRACE("each"); SUCCEED(); ++plain; EXPECT_FALSE(HasFailure()); });
}

TEST(Kinds, hold) { // row Kinds.hold | verified |
  EXPECT_STREQ("a", "a");
  EXPECT_STRCASEEQ("a", "A");
  EXPECT_STRNE("a", nullptr);
  EXPECT_NEAR(1.0, 1.5, 0.5);
  EXPECT_THROW(fail_to_work(), std::runtime_error);
  ASSERT_NO_FATAL_FAILURE(count(true));
  EXPECT_STREQ(testing::UnitTest::GetInstance()->current_test_info()->name(), "hold");
}
TEST(Kinds, strings) { EXPECT_STREQ("a", "A"); } // row Kinds.strings | assertions | @
TEST(Kinds, near) { EXPECT_NEAR(1.0, 2.0, 0.5); } // row Kinds.near | assertions | is 1, which exceeds 0.5
TEST(Kinds, matcher) { EXPECT_THAT(1, testing::Gt(2)); } // row Kinds.matcher | assertions | Expected: is > 2
TEST(Kinds, throws) { EXPECT_NO_THROW(fail_to_work()); } // row Kinds.throws | assertions | std::runtime_error with description
TEST(Kinds, uncaught) { fail_to_work(); } // row Kinds.uncaught | no-uncaught-exception | out of order
TEST(Kinds, death) { EXPECT_DEATH(count(true), ""); } // row Kinds.death | incomplete | a death test
TEST(Kinds, skipped) { GTEST_SKIP(); } // row Kinds.skipped | incomplete | GTEST_SKIP
TEST(Kinds, seldom_runs) { if (count(false) == 2) GTEST_SKIP(); FAIL(); } // row Kinds.seldom_runs | assertions | @

struct Shared : testing::Environment {
  static inline int steps = 0;
  void SetUp() override { steps = 1; }
  void TearDown() override { EXPECT_NE(steps, -1); }
};
testing::Environment* const shared = testing::AddGlobalTestEnvironment(new Shared);

struct Fixture : testing::Test {
  int* left = nullptr;
  static void SetUpTestSuite() { Shared::steps *= 2; }
  void SetUp() override { Shared::steps += 1; }
  void TearDown() override { EXPECT_GT(Shared::steps, -2); }
};
TEST_F(Fixture, is_set_up) { EXPECT_EQ(Shared::steps, 3); } // row Fixture.is_set_up | verified |
TEST_F(Fixture, is_torn_down) { Shared::steps = -2; } // row Fixture.is_torn_down | assertions | actual: -2 vs -2
TEST_F(Fixture, environment) { Shared::steps = -1; } // row Fixture.environment | assertions | actual: -1 vs -1
TEST_F(Fixture, leaks) { left = new int; } // row Fixture.leaks | no-leak |

struct Padded { bool is_safe; int unused; };
struct Value : testing::TestWithParam<Padded> {};
TEST_P(Value, counts) { EXPECT_EQ(count(GetParam().is_safe), 2); }
INSTANTIATE_TEST_SUITE_P(Both, Value, testing::Values(Padded{true, 0}, Padded{false, 0}));
// row Both/Value.counts/0 | verified |
// row Both/Value.counts/1 | assertions |

struct Forgotten : testing::TestWithParam<Padded> {};
TEST_P(Forgotten, test) {} // row GoogleTestVerification.UninstantiatedParameterizedTestSuite<Forgotten> | assertions | @

template <class> struct Typed : testing::Test {};
using Types = testing::Types<int, long>;
TYPED_TEST_SUITE(Typed, Types);
TYPED_TEST(Typed, is_small) { EXPECT_TRUE(sizeof(TypeParam) == 4); }
// row Typed/0.is_small | verified |
// row Typed/1.is_small | assertions |
