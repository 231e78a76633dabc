#pragma once

#include <clang/AST/Decl.h>

#include "support/source_notes.hpp"

namespace ctlpool::front_end {

/// A pointer into a member or a row of some global. All numbers are in bytes.
struct InitialPointer {
  std::uint64_t offset;   // within the value that has it
  std::uint64_t distance; // from the start of the part
  std::uint64_t size;     // of the part
  support::PartKind kind;
};

/// Those in the variable's first value, if that is a constant, for which there is no code.
llvm::SmallVector<InitialPointer> initial_pointers_of(const clang::VarDecl& variable);

bool is_initialised_by_code(const clang::VarDecl& variable);

} // namespace ctlpool::front_end
