#pragma once

#include <llvm/IR/IRBuilder.h>

#include "pass/scalar_types.hpp"

// A byte has the scalar type that it was declared or last written as, and an access must agree
// with that. The types come from clang's tags for alias analysis, which say nothing of characters,
// unions and may_alias.
namespace ctlpool::pass {

/// Before mark_placement_new().
void fix_types_of_new_objects(llvm::Module& module);

/// Before optimisation: describes the loads and stores of a program, declares the types of
/// its objects and those that copies write, and takes clang's tags away from the optimiser.
void mark_access_types(llvm::Module& module);

/// For a global or a constant that is at `address` from now on.
void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder);
bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read);

} // namespace ctlpool::pass
