#pragma once

#include <cstdint>

// A pointer that was made from a member of a structure has a start and an extent beside it: see
// pass/members.hpp. An extent is a size with these flags, or 0 for any other pointer.
namespace ctlpool::engine::cached {

/// The pointer may also be a way to the bytes of what follows, as that to a scalar member often is.
/// So an access that only ends beyond the member need not be a fault.
inline constexpr std::uint32_t bytes_may_pass = 1U << 31U;
/// The member is an array of bytes, in which any object may be made.
inline constexpr std::uint32_t holds_bytes = 1U << 30U;
/// What the bounds are those of, if not of a member. At most one of these two is set.
inline constexpr std::uint32_t of_a_row = 1U << 29U;
inline constexpr std::uint32_t of_a_string = 1U << 28U;
/// With bytes_may_pass: the program has counted on in bytes, so no access need be a fault.
inline constexpr std::uint32_t is_counted_in_bytes = 1U << 27U;
/// The characters lie within their string, which has the pointer to them this far before.
inline constexpr std::uint32_t of_a_short_string = 1U << 26U;
inline constexpr std::uintptr_t offset_of_short_characters = 16;
/// The member is a scalar of a class with a destructor, so a write needs an object to be there.
inline constexpr std::uint32_t needs_its_object = 1U << 25U;
inline constexpr std::uint32_t member_size_mask = needs_its_object - 1;

/// A call has a slot for each of its first arguments, and its result takes the last two.
inline constexpr unsigned member_slot_count = 16;
inline constexpr unsigned first_result_slot = member_slot_count - 2;

/// What lies from one offset of a structure up to the next. A run of members may end anywhere in
/// an open stretch, which is padding or a flexible member. A union counts as an array.
enum class Stretch : std::uint8_t { scalar, array, open, beyond };
inline constexpr unsigned stretch_bits = 2;
constexpr std::uint32_t stretch_at(std::uint64_t offset, Stretch kind) {
  return static_cast<std::uint32_t>(offset << stretch_bits) | static_cast<std::uint32_t>(kind);
}

/// What is known where a pointer was made. The high half of its extent has the number of its note,
/// from 1, until it is stored. The first two fields are offsets from the first note, in bytes.
struct MemberNote {
  std::uint32_t place;
  std::uint32_t stretches; // of the structure around the member, in order
  std::uint32_t stretch_count;
  std::uint32_t offset; // of the member
  /// Whether the program computes a length from sizes or offsets.
  std::uint32_t is_meant_as_a_run;
};
inline constexpr unsigned member_note_shift = 32;

struct Member {
  std::uintptr_t start;
  std::uint64_t extent;
};

} // namespace ctlpool::engine::cached
