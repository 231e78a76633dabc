#pragma once

#include <llvm/IR/Function.h>

// A variable that is declared const is sealed once it has its value, and the engine then
// fails any write to it.
namespace ctlpool::pass {

/// Before optimisation: seals a local before any use that could lead to a write, and a global
/// after its initialiser has run.
void seal_const_variables(llvm::Function& function);

/// Removes the seals of the locals that turn out to be only read, so that they can be promoted.
void unseal_unwritten_locals(llvm::Function& function);

} // namespace ctlpool::pass
