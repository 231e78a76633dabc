#pragma once

#include <cstdint>

// The type of a function or of a call, as far as the machine can tell two types apart. It has four
// bits for the result, and above them four for each of the first 15 parameters.
namespace ctlpool::support {

enum class Passed : std::uint8_t {
  nothing, // also a result that the caller drops
  truth,
  int8,
  int16,
  int32,
  word, // any pointer, or an integer of that size
  float32,
  float64,
  in_memory,
  result_in_memory,
  other,
};

inline constexpr unsigned bits_per_passed = 4;
inline constexpr std::uint64_t passed_mask = (1U << bits_per_passed) - 1;

/// The pass puts this just before the code of each function of a program.
struct FunctionPrefix {
  static constexpr std::uint64_t expected_mark = 0xc711'7e9e'0f5a'11c3;
  std::uint64_t mark;
  std::uint64_t type;
};

} // namespace ctlpool::support
