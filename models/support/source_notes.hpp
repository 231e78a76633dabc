#pragma once

#include <cstdint>
#include <string_view>

// What the front end tells the pass, where clang's own code does not show it. A note is a call that
// returns its first argument:
//
//   ctlpool_note(address, kind, detail, type, owner)
//
// The last two are null, or calls of ctlpool_type(), to which clang attaches the debug information
// of what they point to.
namespace ctlpool::support {

inline constexpr std::string_view note_function = "ctlpool_note";
inline constexpr std::string_view type_function = "ctlpool_type";

enum class NoteKind : std::uint8_t {
  global,           // only keeps clang from folding the addresses of its parts
  access,           // leads to a scalar of `type`, in a member of `owner`
  free_bit_field,   // leads to one that is written, beside others that may be const
  row,              // an array that is reached by a star or a reference, and becomes a pointer
  copied,           // a structure that is read whole
  assigned,         // one that is assigned whole
  bytes,            // the target of memcpy or its like
  member_in_a_call, // the detail is a Length
  destroyed,        // by `~T()`, for which there is no code
  destroyed_by_a_call,
  placed,        // the storage of a placement new; the detail is its size, or 0 for an array
  made,          // the result of a new-expression, or an exception; the detail is a Storage
  declared,      // a variable that has its value; the detail is a Home. The result goes to
                 // another variable, which ends when the first goes out of scope
  initialised,   // the same, with no such variable
  initialising,  // a global whose initialiser follows
  temporary,     // or a compound literal, which has its value
  next_argument, // a va_list; the detail is the VariadicKind that va_arg takes from it
};

/// What the length in a call says about the member whose address it is given.
enum class Length : std::uint8_t { unknown, of_a_wider_scalar, of_a_run };

enum class Storage : std::uint8_t { allocated, given };

/// Where a variable lies.
enum class Home : std::uint8_t { frame, parameters, result, globals };

// These are tags on declarations, which clang writes into their debug information.
inline constexpr std::string_view mutable_tag = "ctlpool.mutable";
inline constexpr std::string_view initialised_by_code_tag = "ctlpool.initialised_by_code";
/// For a pointer in the first value of a global. There follow its offset there, its distance from
/// the start of the part that it points into, the size of that part, and a PartKind.
inline constexpr std::string_view bounds_tag = "ctlpool.bounds";

enum class PartKind : std::uint8_t { scalar, array, array_of_bytes, row, row_of_bytes };

} // namespace ctlpool::support
