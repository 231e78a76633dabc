#pragma once

#include "front_end/note_writer.hpp"

namespace ctlpool::front_end {

/// If the expression reads or writes an object, notes as what type it does.
void note_access(NoteWriter& writer, clang::Expr& expression);

} // namespace ctlpool::front_end
