// GoogleMock's own header. Its matchers are mostly templates, but mock objects need its library.
#pragma once
#pragma GCC system_header

#include_next <gmock/gmock.h>

namespace testing {

inline void InitGoogleMock(int*, char**) {}
inline void InitGoogleMock() {}

/// For a MATCHER that has no description.
inline std::string internal::FormatMatcherDescription(bool is_negated, const char* name,
                                                      const std::vector<const char*>&,
                                                      const Strings&) {
  return std::string(is_negated ? "not " : "") + name;
}

} // namespace testing
