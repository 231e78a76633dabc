// Registers doctest's tests, and runs the one that is chosen.
#pragma once
#pragma GCC system_header

#include <ctlpool_tests/sections.h>

namespace doctest {
namespace detail {

struct Chosen {
  funcType body;
  bool is_meant_to_fail;
};
inline ctlpool_tests::Queue<Chosen> chosen_tests;
inline TestSuite current_suite;

inline TestSuite& TestSuite::operator*(const char* name) { return m_test_suite = name, *this; }
inline int setTestSuite(const TestSuite& suite) { return current_suite = suite, 0; }

[[gnu::noinline]] inline TestCase::TestCase(funcType body, const char*, unsigned line,
                                            const TestSuite& suite, const String& type,
                                            int template_id)
    : TestCaseData{String(),
                   line,
                   "",
                   suite.m_test_suite,
                   suite.m_description,
                   suite.m_skip,
                   suite.m_no_breaks,
                   suite.m_no_output,
                   suite.m_may_fail,
                   suite.m_should_fail,
                   suite.m_expected_failures,
                   suite.m_timeout},
      m_test(body), m_type(type), m_template_id(template_id) {}
inline TestCase& TestCase::operator*(const char* name) { return m_name = name, *this; }

[[gnu::noinline]] inline int regTest(const TestCase& test) {
  std::string name = test.m_name;
  if (test.m_test_suite != nullptr && *test.m_test_suite != 0)
    name = test.m_test_suite + ("/" + name);
  if (test.m_template_id != -1) name = name + "<" + test.m_type.c_str() + ">";
  if (ctlpool_tests::is_chosen(name, test.m_skip))
    chosen_tests.push(
        {test.m_test, test.m_may_fail || test.m_should_fail || test.m_expected_failures > 0});
  return 0;
}

inline Subcase::Subcase(const String& name, const char* file, int line)
    : m_signature{String(), file, line},
      m_entered(ctlpool_tests::enter_section(name.c_str(), line)) {}
inline Subcase::~Subcase() {
  if (m_entered) ctlpool_tests::leave_section();
}
inline Subcase::operator bool() const { return m_entered; }

} // namespace detail

// A main() may set options and filters, to no effect.
inline Context::Context(int, const char* const*) : p(nullptr) {}
inline Context::~Context() {}
inline void Context::applyCommandLine(int, const char* const*) {}
inline void Context::addFilter(const char*, const char*) {}
inline void Context::clearFilters() {}
inline void Context::setOption(const char*, bool) {}
inline void Context::setOption(const char*, int) {}
inline void Context::setOption(const char*, const char*) {}
inline void Context::setAsDefaultForAssertsOutOfTestCases() {}
inline bool Context::shouldExit() { return false; }

inline int Context::run() {
  ctlpool_runner_begins();
  detail::chosen_tests.for_each([](const detail::Chosen& test) {
    if (test.is_meant_to_fail)
      ctlpool_reach_limit("may_fail, should_fail or expected_failures on the test");
    ctlpool_tests::run_each_section(test.body);
  });
  return 0;
}

} // namespace doctest

inline doctest::detail::TestSuite& doctest_detail_test_suite_ns::getCurrentTestSuite() {
  return doctest::detail::current_suite;
}

[[gnu::weak]] int ctlpool_tests_main() { return doctest::Context().run(); }
