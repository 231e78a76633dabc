#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

// A variable that is declared const is sealed from when it has its value until its destructor runs,
// and the engine fails any write to it but for its mutable members.
namespace ctlpool::pass {

/// Before optimisation: seals a local before any use that could lead to a write, and a global
/// after its initialiser has run.
void seal_const_variables(llvm::Module& module);

/// For a new-expression with this call of `operator new`, whose initialiser ends before `place`.
void seal_if_const(llvm::CallBase& allocation, llvm::Instruction& place);

/// Removes the seals of the locals that turn out to be only read, so that they can be promoted.
void unseal_unwritten_locals(llvm::Function& function);

/// It takes the variable's address.
inline constexpr llvm::StringLiteral seal_variable = "ctlpool_seal_variable";

/// Whether it is a call that seals a variable or a part of one, or that unseals it.
bool is_a_seal(const llvm::Value* value);

} // namespace ctlpool::pass
