#pragma once

#include <llvm/IR/IRBuilder.h>

// The bounds of the pointers that a global has from the start: see members.hpp.
namespace ctlpool::pass {

bool has_pointers_with_bounds(const llvm::GlobalVariable& variable);

/// Bounds are kept only for the model's own memory, so such a constant becomes a const variable.
void move_pointers_out_of_constants(llvm::Module& module);

/// For a variable that has just got its first value at `address`.
void give_initial_bounds(const llvm::GlobalVariable& variable, llvm::Value* address,
                         llvm::IRBuilder<>& builder);

} // namespace ctlpool::pass
