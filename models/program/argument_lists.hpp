#pragma once

#include <cstdarg>

#include "engine/cached/abi/memory_abi.hpp"
#include "support/variadic_kinds.hpp"

namespace ctlpool::program {

/// An argument that was made from a member of a structure. A list of them ends with an
/// extent of all ones.
struct BoundedArgument {
  const void* pointer;
  engine::cached::Member member;
};

/// What a caller tells a variadic function. Either may be null. The kinds end with `none`.
struct ArgumentNotes {
  const support::VariadicKind* kinds;
  const BoundedArgument* bounds;
};

/// Of the arguments that va_arg has yet to take. Null if the caller has not told them.
const support::VariadicKind* kinds_left_in(std::va_list list);
/// Its extent is 0 if that argument has no bounds.
engine::cached::Member member_passed_in(std::va_list list, const void* argument);

} // namespace ctlpool::program

// A va_list of a program knows about the arguments in it. The pass emits these calls, and no thread
// runs between the first three.
extern "C" {
void ctlpool_announce_bounds(const ctlpool::program::BoundedArgument* bounds) noexcept;
void ctlpool_announce_kinds(const ctlpool::support::VariadicKind* kinds) noexcept;
ctlpool::program::ArgumentNotes ctlpool_take_notes() noexcept;
/// It follows va_start.
void ctlpool_attach_notes(std::va_list list, ctlpool::program::ArgumentNotes notes) noexcept;
/// It comes before a va_arg of an integer or a pointer.
void ctlpool_check_next_argument(std::va_list list, ctlpool::support::VariadicKind kind) noexcept;
/// It follows each va_arg.
void ctlpool_check_list(std::va_list list) noexcept;
}
