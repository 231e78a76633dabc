#pragma once

#include "front_end/note_writer.hpp"

// Which part of an object a pointer is made from: see pass/members.hpp.
namespace ctlpool::front_end {

/// Clang would put the bare address in the place of a reference that is bound to part of a global.
/// This gives its initialiser, or null for any other expression.
clang::Expr* part_that_is_bound_to(clang::Stmt& expression);

/// Clang writes the same constant for a global and for the part that it starts with.
void note_global_name(NoteWriter& writer, Slot expression);

/// A row that becomes a pointer, or a member whose address a call is given beside a length.
void note_parts(NoteWriter& writer, clang::Expr& expression);

} // namespace ctlpool::front_end
