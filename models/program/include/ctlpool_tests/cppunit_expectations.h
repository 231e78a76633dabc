// What CppUnit's expectations call. One that fails ends the run, and throws nothing.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <cmath>

#undef CPPUNIT_ASSERT_ASSERTION_FAIL
#undef CPPUNIT_ASSERT_ASSERTION_FAIL_MESSAGE
#undef CPPUNIT_TEST_FAIL
#define CPPUNIT_ASSERT_ASSERTION_FAIL(assertion)                                                   \
  ctlpool_reach_limit("an assertion that is meant to fail")
#define CPPUNIT_ASSERT_ASSERTION_FAIL_MESSAGE(message, assertion)                                  \
  CPPUNIT_ASSERT_ASSERTION_FAIL(assertion)
#define CPPUNIT_TEST_FAIL(method)                                                                  \
  context.addTest(new CppUnit::TestCaller<TestFixtureType>(                                        \
      context.getTestNameFor(#method), [] { CPPUNIT_ASSERT_ASSERTION_FAIL(); },                    \
      context.makeFixture()))

namespace CppUnit {

// Each expectation makes a place and a message, so to inline these would only slow the build.
inline SourceLine::SourceLine() : m_lineNumber(-1) {}
[[gnu::noinline]] inline SourceLine::SourceLine(const std::string& file, int line)
    : m_fileName(file), m_lineNumber(line) {}
inline SourceLine::SourceLine(const SourceLine&) = default;
inline SourceLine& SourceLine::operator=(const SourceLine&) = default;
[[gnu::noinline]] inline SourceLine::~SourceLine() = default;
inline int SourceLine::lineNumber() const { return m_lineNumber; }
inline std::string SourceLine::fileName() const { return m_fileName; }

[[gnu::noinline]] inline Message::Message(const std::string& description, const std::string& first,
                                          const std::string& second, const std::string& third)
    : m_shortDescription(description) {
  addDetail(first, second, third);
}
inline Message::Message(const std::string& description, const std::string& first,
                        const std::string& second)
    : Message(description, first, second, {}) {}
inline Message::Message(const std::string& description, const std::string& detail)
    : Message(description, detail, {}, {}) {}
inline Message::Message(const std::string& description) : Message(description, {}, {}, {}) {}
inline Message::Message(const Message& other) : Message(other.m_shortDescription) {
  addDetail(other);
}
[[gnu::noinline]] inline Message::~Message() = default;

inline const std::string& Message::shortDescription() const { return m_shortDescription; }
inline void Message::setShortDescription(const std::string& description) {
  m_shortDescription = description;
}

[[gnu::noinline]] inline void Message::addDetail(const std::string& detail) {
  if (!detail.empty()) m_details.push_back(detail);
}
inline void Message::addDetail(const std::string& first, const std::string& second) {
  addDetail(first);
  addDetail(second);
}
inline void Message::addDetail(const std::string& first, const std::string& second,
                               const std::string& third) {
  addDetail(first, second);
  addDetail(third);
}
inline void Message::addDetail(const Message& other) {
  for (const std::string& detail : other.m_details) addDetail(detail);
}
inline std::string Message::details() const {
  std::string text;
  for (const std::string& detail : m_details) text += "- " + detail + "\n";
  return text;
}

inline AdditionalMessage::AdditionalMessage() {}
inline AdditionalMessage::AdditionalMessage(const std::string& detail) : Message({}, detail) {}
inline AdditionalMessage::AdditionalMessage(const char* detail) : Message({}, detail) {}
inline AdditionalMessage::AdditionalMessage(const Message& other) : Message(other) {}

inline Exception::Exception(const Message& message, const SourceLine& place)
    : m_message(message), m_sourceLine(place) {}
inline Exception::Exception(const Exception& other)
    : Exception(other.m_message, other.m_sourceLine) {}
inline Exception::~Exception() noexcept {}
inline const char* Exception::what() const noexcept { return m_message.shortDescription().c_str(); }
inline Exception* Exception::clone() const { return new Exception(*this); }
inline SourceLine Exception::sourceLine() const { return m_sourceLine; }
inline Message Exception::message() const { return m_message; }

[[gnu::noinline]] inline void Asserter::fail(const Message& message, const SourceLine& place) {
  ctlpool_tests::fail(place.fileName().c_str(), place.lineNumber(),
                      message.shortDescription() + "\n" + message.details());
}
inline void Asserter::fail(std::string message, const SourceLine& place) {
  fail(Message(message), place);
}
inline void Asserter::failIf(bool fails, const Message& message, const SourceLine& place) {
  if (fails) fail(message, place);
}
inline void Asserter::failIf(bool fails, std::string message, const SourceLine& place) {
  if (fails) fail(message, place);
}

inline Message Asserter::makeMessage(const std::string& expected, const std::string& actual,
                                     const std::string& description,
                                     const AdditionalMessage& more) {
  Message message(description, expected, actual);
  message.addDetail(more);
  return message;
}

#define CTLPOOL_FAIL(name, words)                                                                  \
  inline void Asserter::name(std::string expected, std::string actual, const SourceLine& place,    \
                             const AdditionalMessage& more, std::string description) {             \
    fail(makeMessage(words + expected, "Actual: " + actual, description, more), place);            \
  }
CTLPOOL_FAIL(failNotEqual, "Expected: ")
CTLPOOL_FAIL(failNotLess, "Expected less than: ")
CTLPOOL_FAIL(failNotGreater, "Expected greater than: ")
CTLPOOL_FAIL(failNotLessEqual, "Expected less or equal than: ")
CTLPOOL_FAIL(failNotGreaterEqual, "Expected greater or equal than: ")
#undef CTLPOOL_FAIL

inline void Asserter::failNotEqualIf(bool fails, std::string expected, std::string actual,
                                     const SourceLine& place, const AdditionalMessage& more,
                                     std::string description) {
  if (fails) failNotEqual(expected, actual, place, more, description);
}

inline void assertDoubleEquals(double expected, double actual, double delta, SourceLine place,
                               const std::string& message) {
  const bool are_finite = std::isfinite(expected) && std::isfinite(actual);
  if (are_finite ? std::fabs(expected - actual) <= delta : expected == actual) return;
  Asserter::failNotEqual(ctlpool_tests::text_of_number(expected),
                         ctlpool_tests::text_of_number(actual), place, message,
                         "double equality assertion failed");
}

inline std::string TypeInfoHelper::getClassName(const std::type_info& type) {
  char* const demangled = ctlpool_tests::demangle(type.name());
  std::string name = demangled;
  std::free(demangled);
  return name;
}

} // namespace CppUnit
