#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Turns the processor's fences, in assembly or as intrinsics, into those of the memory model.
void translate_fences(llvm::Module& module);

/// Such as a pause, or a barrier for the compiler alone.
bool is_assembly_with_no_effect(const llvm::CallBase& call);

} // namespace ctlpool::pass
