// The headers of Catch2 3 lead here: to version 2, and the commonest names that are new.
#pragma once
#pragma GCC system_header

#include <catch2/catch.hpp>

#define SKIP(...) return ctlpool_tests::leave_unverified("SKIP(), which skips the test")

namespace Catch {
using Detail::Approx;
namespace Matchers {
inline StdString::ContainsMatcher
ContainsSubstring(const std::string& part, CaseSensitive::Choice choice = CaseSensitive::Yes) {
  return Contains(part, choice);
}
} // namespace Matchers
} // namespace Catch
