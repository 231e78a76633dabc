#pragma once

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

#include "pass/tag_maps.hpp"

// An object or a member that is declared const is sealed from when it has its value until its
// destructor runs, and the engine fails any write to it but for its mutable members.
namespace ctlpool::pass {

/// Before optimisation: seals each variable and temporary once it has its value.
void seal_const_variables(llvm::Module& module);

/// Seals what `new`, a container or make_shared makes.
void seal_allocated_objects(llvm::Module& module);

/// Removes the seals of the locals that turn out to be only read, so that they can be promoted.
void unseal_unwritten_locals(llvm::Function& function);

/// For a thread-local variable whose initialiser needs no code. It is empty for any other.
Tags const_bytes_at_the_start(const llvm::GlobalVariable& variable);
void seal_before(llvm::Instruction& place, llvm::Value& variable, const Tags& const_bytes);

/// Whether it is a call that seals a variable or a part of one, or that unseals it.
bool is_a_seal(const llvm::Value* value);

} // namespace ctlpool::pass
