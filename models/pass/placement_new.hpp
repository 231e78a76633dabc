#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// A program is compiled with -fcheck-new, since only its null tests show a placement new. This
/// takes those out again, and marks where an object begins in storage that may have held another.
void mark_placement_new(llvm::Module& module);

/// Whether it calls an `operator new` or `operator delete` that is not the program's own, which
/// might use its storage again.
bool calls_the_runtimes(const llvm::Value* value, llvm::StringRef name);

} // namespace ctlpool::pass
