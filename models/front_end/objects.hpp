#pragma once

#include "front_end/note_writer.hpp"

// Where objects begin, get their values and end.
namespace ctlpool::front_end {

/// For the library's code too.
void note_new_expression(NoteWriter& writer, Slot expression);

/// Or a compound literal.
void note_temporary(NoteWriter& writer, Slot expression);
/// A call of a destructor by its name, or a va_arg.
void note_end_or_next_argument(NoteWriter& writer, clang::Expr& expression);

/// After the variables that this statement declares, if some part of them is const.
void note_variables(NoteWriter& writer, Slot statement, const clang::Stmt* parent);
void note_parameters(NoteWriter& writer, const clang::FunctionDecl& function, Slot body);
/// For the initialisers of a constructor, which come before its body.
void note_use_of_a_parameter(NoteWriter& writer, Slot expression);

/// For one with static or thread storage, once its initialiser has its own notes.
void note_global_variable(NoteWriter& writer, clang::VarDecl& variable);

} // namespace ctlpool::front_end
