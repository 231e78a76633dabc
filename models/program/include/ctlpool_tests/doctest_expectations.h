// What doctest's expectations and messages call.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/runner.h>
#include <ctlpool_tests/text.h>

#include <cfloat>

namespace doctest {

inline bool is_running_in_test = true;

/// The macros read only `success` and `no_throw`, and both are false.
inline const ContextOptions* getContextOptions() {
  union Zeroed {
    constexpr Zeroed() : bytes{} {}
    ~Zeroed() {}
    char bytes[sizeof(ContextOptions)];
    ContextOptions options;
  };
  [[clang::no_destroy]] static Zeroed zeroed;
  return &zeroed.options;
}

inline Contains::Contains(const String& part) : string(part) {}
inline bool Contains::checkWith(const String& text) const {
  return std::strstr(text.c_str(), string.c_str()) != nullptr;
}
inline String toString(const Contains& part) { return "Contains( " + part.string + " )"; }
inline bool operator==(const String& text, const Contains& part) { return part.checkWith(text); }
inline bool operator==(const Contains& part, const String& text) { return part.checkWith(text); }
inline bool operator!=(const String& text, const Contains& part) { return !part.checkWith(text); }
inline bool operator!=(const Contains& part, const String& text) { return !part.checkWith(text); }

inline Approx::Approx(double value) : m_epsilon(100.0 * FLT_EPSILON), m_scale(1), m_value(value) {}
inline Approx Approx::operator()(double value) const {
  return Approx(value).epsilon(m_epsilon).scale(m_scale);
}
inline Approx& Approx::epsilon(double value) { return m_epsilon = value, *this; }
inline Approx& Approx::scale(double value) { return m_scale = value, *this; }
inline String toString(const Approx& near) { return "Approx( " + toString(near.m_value) + " )"; }

inline bool operator==(double value, const Approx& near) {
  const double larger = __builtin_fmax(__builtin_fabs(value), __builtin_fabs(near.m_value));
  return __builtin_fabs(value - near.m_value) < near.m_epsilon * (near.m_scale + larger);
}
inline bool operator!=(double value, const Approx& near) { return !operator==(value, near); }
inline bool operator<(double value, const Approx& near) {
  return value < near.m_value && value != near;
}
inline bool operator>(double value, const Approx& near) {
  return value > near.m_value && value != near;
}
inline bool operator<=(double value, const Approx& near) {
  return value < near.m_value || value == near;
}
inline bool operator>=(double value, const Approx& near) {
  return value > near.m_value || value == near;
}
inline bool operator==(const Approx& near, double value) { return operator==(value, near); }
inline bool operator!=(const Approx& near, double value) { return operator!=(value, near); }
inline bool operator<(const Approx& near, double value) { return value > near; }
inline bool operator>(const Approx& near, double value) { return value < near; }
inline bool operator<=(const Approx& near, double value) { return value >= near; }
inline bool operator>=(const Approx& near, double value) { return value <= near; }

inline AssertData::AssertData(assertType::Enum kind, const char* file, int line, const char* code,
                              const char* exception_type, const StringContains& exception_text)
    : m_test_case(nullptr), m_at(kind), m_file(file), m_line(line), m_expr(code), m_failed(true),
      m_threw(false), m_threw_as(false), m_exception_type(exception_type),
      m_exception_string(exception_text) {}

inline IContextScope::~IContextScope() = default;

namespace detail {

inline std::string name_of_macro(int kind) {
  using namespace assertType;
  static constexpr struct {
    int flag;
    const char* word;
  } words[] = {{is_check, "CHECK"},
               {is_require, "REQUIRE"},
               {is_unary, "_UNARY"},
               {is_false, "_FALSE"},
               {is_throws | is_throws_as | is_throws_with, "_THROWS"},
               {is_throws_with, "_WITH"},
               {is_throws_as, "_AS"},
               {is_nothrow, "_NOTHROW"},
               {is_eq, "_EQ"},
               {is_ne, "_NE"},
               {is_lt, "_LT"},
               {is_gt, "_GT"},
               {is_ge, "_GE"},
               {is_le, "_LE"}};
  std::string name;
  for (const auto& part : words) name += (kind & part.flag) != 0 ? part.word : "";
  return name;
}

inline bool holds(AssertData& check) {
  const auto asks = [&](int flags) { return (check.m_at & flags) != 0; };
  if (asks(assertType::is_normal)) return !check.m_failed && !check.m_threw;
  if (asks(assertType::is_nothrow)) return !check.m_threw;
  return check.m_threw && (!asks(assertType::is_throws_as) || check.m_threw_as) &&
         (!asks(assertType::is_throws_with) || check.m_exception_string.check(check.m_exception));
}

inline std::string complaint_about(const AssertData& check) {
  const std::string macro = name_of_macro(check.m_at);
  const std::string call = macro + "( " + check.m_expr + " )";
  if (check.m_threw)
    return call + " THREW exception: " + ctlpool_tests::quoted(check.m_exception.c_str());
  if ((check.m_at & assertType::is_normal) == 0) return call + " did NOT throw at all!";
  return call + " is NOT correct! values: " + macro + "( " + check.m_decomp.c_str() + " )";
}

inline Result::Result(bool passed, const String& values) : m_passed(passed), m_decomp(values) {}
inline ExpressionDecomposer::ExpressionDecomposer(assertType::Enum kind) : m_at(kind) {}

// Each expectation has a call of these, so to inline them would only slow the build.
[[gnu::noinline]] inline ResultBuilder::ResultBuilder(assertType::Enum kind, const char* file,
                                                      int line, const char* code, const char* type,
                                                      const String& text)
    : AssertData(kind, file, line, code, type, text) {}
inline ResultBuilder::ResultBuilder(assertType::Enum kind, const char* file, int line,
                                    const char* code, const char* type, const Contains& text)
    : AssertData(kind, file, line, code, type, text) {}

[[gnu::noinline]] inline void ResultBuilder::setResult(const Result& result) {
  m_failed = !result.m_passed;
  m_decomp = result.m_decomp;
}

[[gnu::noinline]] inline void ResultBuilder::translateException() {
  m_threw = true;
  m_exception = ctlpool_tests::text_of_exception().c_str();
}

[[gnu::noinline]] inline bool ResultBuilder::log() {
  m_failed = !holds(*this);
  if (m_failed && (m_at & assertType::is_warn) == 0)
    ctlpool_tests::fail(m_file, m_line, complaint_about(*this));
  return false;
}
inline void ResultBuilder::react() const {}

// With DOCTEST_CONFIG_SUPER_FAST_ASSERTS the macros call these.
inline bool decomp_assert(assertType::Enum kind, const char* file, int line, const char* code,
                          const Result& result) {
  ResultBuilder check(kind, file, line, code);
  check.setResult(result);
  check.log();
  return result.m_passed;
}
inline void failed_out_of_a_testing_context(const AssertData& check) {
  ctlpool_tests::fail(check.m_file, check.m_line, complaint_about(check));
}
inline bool isDebuggerActive() { return false; }
inline bool checkIfShouldThrow(assertType::Enum) { return false; }
inline void throwException() { std::abort(); }

inline ContextScopeBase::ContextScopeBase() {
  ctlpool_tests::add_context(this, "", [](const void* scope) {
    static_cast<const ContextScopeBase*>(scope)->stringify(tlssPush());
    return std::string(tlssPop().c_str());
  });
}
inline ContextScopeBase::ContextScopeBase(ContextScopeBase&& other) noexcept : ContextScopeBase() {
  other.destroy();
}
inline void ContextScopeBase::destroy() { ctlpool_tests::drop_contexts(this); }

inline MessageBuilder::MessageBuilder(const char* file, int line, assertType::Enum severity)
    : MessageData{String(), file, line, severity}, m_stream(tlssPush()) {}
inline MessageBuilder::~MessageBuilder() {
  if (!logged) tlssPop();
}
inline bool MessageBuilder::log() {
  logged = true;
  m_string = tlssPop();
  if ((m_severity & assertType::is_warn) == 0)
    ctlpool_tests::fail(m_file, m_line, m_string.c_str());
  return false;
}
inline void MessageBuilder::react() {}

} // namespace detail
} // namespace doctest
