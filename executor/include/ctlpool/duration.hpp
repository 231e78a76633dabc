#pragma once

#include <chrono>

namespace ctlpool {

/// Nanoseconds, from any std::chrono duration. A value out of range saturates where a plain cast
/// would wrap, so that hours::max() means "forever" and not some moment in the past.
class Duration : public std::chrono::nanoseconds {
public:
  template <class Rep, class Period>
  constexpr Duration(std::chrono::duration<Rep, Period> time)
      : std::chrono::nanoseconds(saturate(time)) {}

private:
  static constexpr std::chrono::nanoseconds
  saturate(std::chrono::duration<long double, std::nano> time) {
    if (time.count() >= static_cast<long double>(max().count())) return max();
    if (time.count() > static_cast<long double>(min().count()))
      return std::chrono::ceil<std::chrono::nanoseconds>(time);
    return min();
  }
};

/// A time-out that never expires.
inline constexpr Duration forever = std::chrono::nanoseconds::max();

} // namespace ctlpool
