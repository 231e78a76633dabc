#pragma once

#include <cstdint>

// A number that depends on the clock has no value, only constraints. The program holds a box in its
// place: a rare bit pattern that names a term. So copies, calls and atomics need no help. As
// floating point, each box is a quiet NaN.
namespace ctlpool::engine::cached {

inline constexpr unsigned box_index_bits = 16;
inline constexpr std::uint32_t narrow_box_tag = 0x7ffa;
/// Both halves of a wide box have this tag, so that a half on its own is noticed.
inline constexpr std::uint32_t wide_box_tag = 0x7ffb;
inline constexpr std::uint32_t wide_box_top = wide_box_tag << box_index_bits | 0x5eed;

constexpr bool has_narrow_tag(std::uint32_t bits) {
  return bits >> box_index_bits == narrow_box_tag;
}

enum class NumberFormat : std::uint8_t {
  int32,
  int64,
  float32,
  float64,
  /// A long double. It holds the box of a double, since a NaN keeps its bits between the two. A
  /// plain one comes to the engine as a double too, with an odd last bit if it has lost any.
  float80,
};

constexpr bool is_wide(NumberFormat format) {
  return format != NumberFormat::int32 && format != NumberFormat::float32;
}
constexpr bool is_real(NumberFormat format) { return format >= NumberFormat::float32; }

enum class Calculation : std::uint8_t {
  // These look at the constraints only to tell whether a signed integer overflows.
  add,
  subtract,
  multiply,
  shift_left,
  other, // which the engine cannot follow
  // These may at any time. Then ctlpool_sched_calculate comes first.
  advance, // an addition that a loop may repeat without end
  divide,
  remainder,
  shift_right,
  mask,
  convert,
  equal,
  less,
};

/// An instruction that has met a box. It is passed as one word.
struct BoxedInstruction {
  Calculation kind;
  NumberFormat operands;
  NumberFormat result;
  bool is_signed; // for a sum, a difference or a product: it must not overflow

  [[nodiscard]] constexpr bool must_fit() const {
    return is_signed && !is_real(operands) &&
           (kind <= Calculation::multiply || kind == Calculation::advance);
  }
  [[nodiscard]] constexpr bool uses_constraints() const {
    return kind >= Calculation::advance || must_fit();
  }
};

} // namespace ctlpool::engine::cached
