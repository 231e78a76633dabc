#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// A program is compiled with -fcheck-new, since only its null tests show a placement new. This
/// takes those out again, and marks where an object begins in storage that may have held another.
void mark_placement_new(llvm::Module& module);

/// One that gets its storage from the runtime.
struct NewExpression {
  const llvm::DIType* type; // of an element, if it makes an array
  llvm::Value* object;      // which may come after the length of that array
  llvm::Instruction* start; // of its initialiser
  llvm::Instruction* end;
};
/// They can only be found before mark_placement_new().
llvm::SmallVector<NewExpression> new_expressions_in(llvm::Function& function);

/// Whether it calls an `operator new` or `operator delete` that is not the program's own, which
/// might use its storage again.
bool calls_the_runtimes(const llvm::Value* value, llvm::StringRef name);

} // namespace ctlpool::pass
