// Catch2's Approx, and those of its matchers that are not templates.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <cfloat>
#include <cmath>

namespace ctlpool_tests {

/// With no subtraction, an infinity is near itself.
inline bool is_within(double margin, double left, double right) {
  return left + margin >= right && right + margin >= left;
}

} // namespace ctlpool_tests

namespace Catch {
namespace Detail {

inline Approx::Approx(double value)
    : m_epsilon(100.0 * FLT_EPSILON), m_margin(0), m_scale(0), m_value(value) {}
inline Approx Approx::custom() { return Approx(0.0); }
inline Approx Approx::operator-() const { return (*this)(-m_value); }
inline std::string Approx::toString() const { return "Approx( " + stringify(m_value) + " )"; }

inline void Approx::setMargin(double margin) {
  if (!(margin >= 0)) throw std::domain_error("the margin of an Approx is negative");
  m_margin = margin;
}

inline void Approx::setEpsilon(double epsilon) {
  if (!(epsilon >= 0 && epsilon <= 1))
    throw std::domain_error("the epsilon of an Approx is not from 0 to 1");
  m_epsilon = epsilon;
}

inline bool Approx::equalityComparisonImpl(double other) const {
  const double size = m_scale + (std::isinf(m_value) ? 0 : std::fabs(m_value));
  return ctlpool_tests::is_within(m_margin, m_value, other) ||
         ctlpool_tests::is_within(m_epsilon * size, m_value, other);
}

} // namespace Detail

namespace literals {
inline Detail::Approx operator""_a(long double value) { return Detail::Approx(value); }
inline Detail::Approx operator""_a(unsigned long long value) { return Detail::Approx(value); }
} // namespace literals

#ifndef CATCH_CONFIG_DISABLE_MATCHERS
namespace Matchers {

inline Impl::MatcherUntypedBase::~MatcherUntypedBase() = default;
inline std::string Impl::MatcherUntypedBase::toString() const { return describe(); }
inline std::string Generic::Detail::finalizeDescription(const std::string& description) {
  return "matches predicate: " + ctlpool_tests::quoted(description);
}

namespace StdString {

inline CasedString::CasedString(const std::string& text, CaseSensitive::Choice choice)
    : m_caseSensitivity(choice), m_str(adjustString(text)) {}
inline std::string CasedString::adjustString(const std::string& text) const {
  return m_caseSensitivity == CaseSensitive::No ? ctlpool_tests::in_lower_case(text) : text;
}

inline StringMatcherBase::StringMatcherBase(const std::string& operation, const CasedString& part)
    : m_comparator(part), m_operation(operation) {}
inline std::string StringMatcherBase::describe() const {
  return m_operation + ": " + ctlpool_tests::quoted(m_comparator.m_str);
}

} // namespace StdString

#define CTLPOOL_MATCH(Name, words, condition)                                                      \
  inline StdString::Name##Matcher::Name##Matcher(const CasedString& part)                          \
      : StringMatcherBase(words, part) {}                                                          \
  inline bool StdString::Name##Matcher::match(const std::string& source) const {                   \
    const std::string text = m_comparator.adjustString(source);                                    \
    const std::string& part = m_comparator.m_str;                                                  \
    return condition;                                                                              \
  }                                                                                                \
  inline StdString::Name##Matcher Name(const std::string& part, CaseSensitive::Choice choice) {    \
    return StdString::CasedString(part, choice);                                                   \
  }
CTLPOOL_MATCH(Equals, "equals", text == part)
CTLPOOL_MATCH(Contains, "contains", ctlpool_tests::contains(text, part))
CTLPOOL_MATCH(StartsWith, "starts with", text.compare(0, part.size(), part) == 0)
CTLPOOL_MATCH(EndsWith, "ends with",
              text.size() >= part.size() && text.substr(text.size() - part.size()) == part)
#undef CTLPOOL_MATCH

} // namespace Matchers

inline void handleExceptionMatchExpr(AssertionHandler& handler, const StringMatcher& matcher,
                                     const StringRef& code) {
  const std::string text = ctlpool_tests::text_of_exception();
  handler.handleExpr(MatchExpr<std::string, const StringMatcher&>(text, matcher, code));
}
inline void handleExceptionMatchExpr(AssertionHandler& handler, const std::string& text,
                                     const StringRef& code) {
  handleExceptionMatchExpr(handler, Matchers::Equals(text), code);
}
#endif

} // namespace Catch
