#pragma once

#include <llvm/IR/IRBuilder.h>

// The objects that keep their types whatever is written to them: see aliasing.hpp. Those of
// new-expressions are in new_expressions.hpp.
namespace ctlpool::pass {

/// Once its accesses have their types: for its variables and temporaries, and for the storage that
/// it gets from an allocator.
void fix_declared_types(llvm::Function& function);

/// For a global or a constant that is at `address` from now on.
void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder);
bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read);

} // namespace ctlpool::pass
