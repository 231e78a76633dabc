#pragma once

#include <llvm/IR/Module.h>

#include "pass/notes.hpp"

namespace ctlpool::pass {

/// Fixes the types of the objects that get their storage from the runtime, and marks where any
/// other begins in storage that may have held another.
void mark_new_expressions(llvm::Module& module);

/// An object that has just got its first value.
struct NewObject {
  const llvm::DIType* type; // of an element, if it is an array
  llvm::Value* address;
  llvm::Instruction* next;
  bool has_a_block_of_its_own;
};
/// Of the library's, only those with a block of their own. The others count where the program calls
/// std::construct_at.
llvm::SmallVector<NewObject> new_objects_in(llvm::Function& function);

/// Whether it calls an `operator new` or `operator delete` that is not the program's own, which
/// might use its storage again.
bool calls_the_runtimes(const llvm::Value* value, llvm::StringRef name);

} // namespace ctlpool::pass
