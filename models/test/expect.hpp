#pragma once

#include <cppunit/extensions/HelperMacros.h>

#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ctlpool::test {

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
