#pragma once

#include <cppunit/extensions/HelperMacros.h>
#include <cppunit/extensions/TypeInfoHelper.h>
#include <cxxabi.h>

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

// CPPUNIT_TEST_FIXTURE leaves the fixture out of a test's name, and ONLY=ParserTest needs it there.
#undef CPPUNIT_TESTNAMER_DECL
#define CPPUNIT_TESTNAMER_DECL(namer, Test)                                                        \
  CppUnit::TestNamer namer(::ctlpool::test::name_with_fixture(typeid(Test)))

namespace ctlpool::test {

/// "ParserTest::reads_every_key". A test is a class, and its fixture is its one base.
inline std::string name_with_fixture(const std::type_info& test) {
  const auto unqualified = [](const std::type_info& type) {
    const std::string name = CppUnit::TypeInfoHelper::getClassName(type);
    return name.substr(name.rfind(':', name.find('<')) + 1);
  };
  const auto& derived = dynamic_cast<const abi::__si_class_type_info&>(test);
  return unqualified(*derived.__base_type) + "::" + unqualified(test);
}

inline void expect_contains(const std::string& text, std::string_view part,
                            std::source_location where = std::source_location::current()) {
  CppUnit::Asserter::failIf(text.find(part) == std::string::npos,
                            "\"" + std::string(part) + "\" is not in:\n" + text,
                            {where.file_name(), static_cast<int>(where.line())});
}

/// The message of what `action` throws.
template <class Action> std::string error_of(Action action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return "no error";
}

} // namespace ctlpool::test
