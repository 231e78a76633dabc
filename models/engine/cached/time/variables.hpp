#pragma once

#include <bit>
#include <cstdint>

namespace ctlpool::engine::cached {

using Nanoseconds = std::int64_t;
/// Holds a product of two 64-bit numbers.
using Int128 = __int128;

/// A moment in nanoseconds: a reading of the clock, or one that was rounded or moved.
using TimeVariable = int;
inline constexpr int most_time_variables = 32;
/// A bit for each variable.
using TimeVariables = std::uint32_t;

/// The moment 0, before which the clock is never read.
inline constexpr TimeVariable time_origin = 0;
/// What the clock would show. Nothing bounds it from above.
inline constexpr TimeVariable present_time = 1;
inline constexpr TimeVariables permanent_times = 0b11;

inline constexpr Nanoseconds one_day = 86'400'000'000'000;
/// No two moments are further apart: 126 years.
inline constexpr Nanoseconds longest_time = 4'000'000'000'000'000'000;

constexpr TimeVariables only_time(TimeVariable variable) { return TimeVariables{1} << variable; }

/// For a loop over a set of variables, from the lowest.
struct EachTime {
  TimeVariables left;

  [[nodiscard]] EachTime begin() const { return *this; }
  [[nodiscard]] static EachTime end() { return {0}; }
  TimeVariable operator*() const { return std::countr_zero(left); }
  void operator++() { left &= left - 1; }
  bool operator==(const EachTime&) const = default;
};

/// `divisor` is positive.
constexpr Int128 floor_quotient(Int128 number, Int128 divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}
constexpr Int128 round_down(Int128 number, Int128 grain) {
  return grain <= 1 ? number : floor_quotient(number, grain) * grain;
}

} // namespace ctlpool::engine::cached
