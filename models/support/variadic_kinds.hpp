#pragma once

#include <printf.h>

#include <cstdint>

namespace ctlpool::support {

/// How an argument of a variadic function is passed. Signs make no difference to that.
enum class VariadicKind : std::uint8_t {
  none,
  int32,
  word,
  float64,
  float80,
  integer_part,        // of a small structure
  floating_part,       // the same, in a vector register
  memory_word,         // one for each word of a large structure
  aligned_memory_word, // the first, if the structure is aligned to two words
  other,
};

/// For a type of <printf.h>.
constexpr VariadicKind kind_printed_as(int type) {
  if (type == (PA_DOUBLE | PA_FLAG_LONG_DOUBLE)) return VariadicKind::float80;
  if (type == PA_DOUBLE) return VariadicKind::float64;
  const int base = type & ~PA_FLAG_MASK;
  const bool is_a_word = base == PA_STRING || base == PA_WSTRING || base == PA_POINTER ||
                         (type & (PA_FLAG_LONG | PA_FLAG_LONG_LONG | PA_FLAG_PTR)) != 0;
  return is_a_word ? VariadicKind::word : VariadicKind::int32;
}

inline constexpr const char* too_few_to_print = "a format asks for more arguments than it is given";
inline constexpr const char* wrong_kind_to_print =
    "a format asks for another type than it is given";

} // namespace ctlpool::support
