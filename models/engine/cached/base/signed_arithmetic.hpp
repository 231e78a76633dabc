#pragma once

#include <cstdint>

#include "engine/cached/base/time_boxes.hpp"

// What the pass and the engine share about arithmetic that can be undefined.
namespace ctlpool::engine::cached {

enum class Arithmetic : std::uint8_t {
  add,
  subtract,
  multiply,
  negate,
  shift_left,
  to_integer,
  to_enumeration
};

/// A count that nothing reads is left out of the state only while it is small. It would have to
/// grow 256-fold to overflow.
constexpr bool is_large_count(std::int64_t count, unsigned bits) {
  const std::int64_t limit = std::int64_t{1} << (bits - 9);
  return count >= limit || count <= -limit;
}

/// For a word of memory with one counter of 64 bits, or up to two of 32. A time only looks large.
constexpr bool holds_a_large_count(std::uint64_t word) {
  const auto is_large = [](std::uint64_t half) {
    return is_large_count(static_cast<std::int32_t>(half), 32) &&
           !has_narrow_tag(static_cast<std::uint32_t>(half)) &&
           static_cast<std::uint32_t>(half) >> box_index_bits != wide_box_tag;
  };
  return is_large(word) || is_large(word >> 32U);
}

} // namespace ctlpool::engine::cached
