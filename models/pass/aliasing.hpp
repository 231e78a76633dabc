#pragma once

#include <llvm/IR/IRBuilder.h>

#include "pass/tag_maps.hpp"

// A byte has the scalar type that it was declared or last written as, and a read must agree with
// that. The types come from clang's tags for alias analysis, which say nothing of characters,
// unions and may_alias.
namespace ctlpool::pass {

/// Before optimisation: describes the loads and stores of a program, declares the types that
/// initialisers and copies of structures write, and takes clang's tags away from the optimiser.
void mark_access_types(llvm::Module& module);

/// For one element, if the type is an array. Unions, bit-fields and padding have 0.
Tags types_within(const llvm::Module& module, const llvm::DIType* type);

/// The name in an access's tag of the outermost structure, or else of the scalar. It may be empty.
llvm::StringRef base_type_of(const llvm::Instruction& access);

/// For a global or a constant that is at `address` from now on.
void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder);
bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read);

} // namespace ctlpool::pass
