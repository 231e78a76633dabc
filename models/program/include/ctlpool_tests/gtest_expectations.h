// What GoogleTest's expectations call.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <cmath>

namespace ctlpool_tests {

inline thread_local bool is_skipping = false;

inline testing::AssertionResult failure(const std::string& message) {
  return testing::AssertionFailure() << message;
}

inline bool are_equal(const char* left, const char* right, bool ignores_case) {
  if (left == nullptr || right == nullptr) return left == right;
  return ignores_case ? in_lower_case(left) == in_lower_case(right) : std::strcmp(left, right) == 0;
}

inline testing::AssertionResult expect_equal(const char* left_code, const char* right_code,
                                             const char* left, const char* right,
                                             bool ignores_case) {
  if (are_equal(left, right, ignores_case)) return testing::AssertionSuccess();
  return testing::internal::EqFailure(left_code, right_code, testing::PrintToString(left),
                                      testing::PrintToString(right), ignores_case);
}

inline testing::AssertionResult expect_unequal(const char* left_code, const char* right_code,
                                               const char* left, const char* right,
                                               bool ignores_case) {
  if (!are_equal(left, right, ignores_case)) return testing::AssertionSuccess();
  return testing::internal::CmpHelperOpFailure(left_code, right_code, testing::PrintToString(left),
                                               testing::PrintToString(right), "!=");
}

} // namespace ctlpool_tests

namespace testing {

inline AssertionResult::AssertionResult(const AssertionResult& other)
    : success_(other.success_),
      message_(other.message_ ? new std::string(*other.message_) : nullptr) {}

inline void AssertionResult::swap(AssertionResult& other) {
  std::swap(success_, other.success_);
  message_.swap(other.message_);
}

inline AssertionResult AssertionResult::operator!() const {
  AssertionResult opposite(*this);
  opposite.success_ = !success_;
  return opposite;
}

inline AssertionResult AssertionSuccess() { return AssertionResult(true); }
inline AssertionResult AssertionFailure() { return AssertionResult(false); }
inline AssertionResult AssertionFailure(const Message& message) {
  return AssertionFailure() << message;
}

inline void ScopedTrace::PushTrace(const char* file, int line, std::string message) {
  ctlpool_tests::add_context(this, internal::FormatFileLocation(file, line) + " " + message);
}
inline ScopedTrace::~ScopedTrace() { ctlpool_tests::drop_contexts(this); }

// The first failure ends the run.
inline bool Test::HasFatalFailure() { return false; }
inline bool Test::HasNonfatalFailure() { return false; }
inline bool Test::IsSkipped() { return ctlpool_tests::is_skipping; }

namespace internal {

inline HasNewFatalFailureHelper::HasNewFatalFailureHelper()
    : has_new_fatal_failure_(false), original_reporter_(nullptr) {}
inline HasNewFatalFailureHelper::~HasNewFatalFailureHelper() {}
inline void HasNewFatalFailureHelper::ReportTestPartResult(const TestPartResult&) {}

inline bool AlwaysTrue() { return true; }
inline bool IsTrue(bool condition) { return condition; }

inline GTestLog::GTestLog(GTestLogSeverity severity, const char* file, int line)
    : severity_(severity) {
  if (severity == GTEST_FATAL) ctlpool_tests::fail(file, line, "a check of GoogleTest's own fails");
}
inline GTestLog::~GTestLog() {}

// Each expectation has a call of these three, so to inline them would only slow the build.
[[gnu::noinline]] inline AssertHelper::AssertHelper(TestPartResult::Type type, const char* file,
                                                    int line, const char* message)
    : data_(new AssertHelperData(type, file, line, message)) {}
[[gnu::noinline]] inline AssertHelper::~AssertHelper() { delete data_; }

[[gnu::noinline]] inline void AssertHelper::operator=(const Message& message) const {
  if (data_->type == TestPartResult::kSuccess) return;
  if (data_->type != TestPartResult::kSkip) {
    const std::string own = message.GetString();
    ctlpool_tests::fail(data_->file, data_->line, data_->message + (own.empty() ? "" : "; " + own));
  }
  ctlpool_tests::is_skipping = true;
  ctlpool_tests::leave_unverified("GTEST_SKIP(), which skips the test");
}

[[gnu::noinline]] inline AssertionResult EqFailure(const char* left_code, const char* right_code,
                                                   const std::string& left,
                                                   const std::string& right, bool ignores_case) {
  const auto side = [](const std::string& code, const std::string& value) {
    return code == value ? code : code + " (which is " + value + ")";
  };
  return ctlpool_tests::failure("Expected equality of these values: " + side(left_code, left) +
                                " and " + side(right_code, right) +
                                (ignores_case ? ", ignoring case" : ""));
}

[[gnu::noinline]] inline std::string GetBoolAssertionFailureMessage(const AssertionResult& result,
                                                                    const char* code,
                                                                    const char* actual,
                                                                    const char* expected) {
  const std::string reason = result.message();
  return std::string("Value of: ") + code + ", Actual: " + actual +
         (reason.empty() ? "" : " (" + reason + ")") + ", Expected: " + expected;
}

#define CTLPOOL_COMPARE_STRINGS(name, expect, ignores_case)                                        \
  inline AssertionResult name(const char* left_code, const char* right_code, const char* left,     \
                              const char* right) {                                                 \
    return ctlpool_tests::expect(left_code, right_code, left, right, ignores_case);                \
  }
CTLPOOL_COMPARE_STRINGS(CmpHelperSTREQ, expect_equal, false)
CTLPOOL_COMPARE_STRINGS(CmpHelperSTRCASEEQ, expect_equal, true)
CTLPOOL_COMPARE_STRINGS(CmpHelperSTRNE, expect_unequal, false)
CTLPOOL_COMPARE_STRINGS(CmpHelperSTRCASENE, expect_unequal, true)
#undef CTLPOOL_COMPARE_STRINGS

inline AssertionResult DoubleNearPredFormat(const char* left_code, const char* right_code,
                                            const char* error_code, double left, double right,
                                            double error) {
  const double difference = std::fabs(left - right);
  if (difference <= error) return AssertionSuccess();
  return ctlpool_tests::failure(std::string("The difference between ") + left_code + " and " +
                                right_code + " is " + ctlpool_tests::text_of_number(difference) +
                                ", which exceeds " + error_code);
}

#if GTEST_HAS_DEATH_TEST
#undef GTEST_DEATH_TEST_
#define GTEST_DEATH_TEST_(statement, predicate, matcher, fail)                                     \
  ctlpool_reach_limit("a death test, which needs a second process"), ::testing::Message()
#endif

} // namespace internal

// For the matchers of EXPECT_THAT.
inline Matcher<const std::string&>::Matcher(const std::string& text) : Matcher(Eq(text)) {}
inline Matcher<const std::string&>::Matcher(const char* text) : Matcher(std::string(text)) {}
inline Matcher<std::string>::Matcher(const std::string& text) : Matcher(Eq(text)) {}
inline Matcher<std::string>::Matcher(const char* text) : Matcher(std::string(text)) {}

} // namespace testing
