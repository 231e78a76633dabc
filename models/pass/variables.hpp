#pragma once

#include <llvm/IR/IRBuilder.h>

// Global and thread-local variables become blocks of the model's heap, and so part of its state.
namespace ctlpool::pass {

/// Emits their allocation, which must come before any other: then their addresses are known now.
/// It also gathers the constants.
void lay_out_globals(llvm::IRBuilder<>& builder, llvm::ArrayRef<llvm::GlobalVariable*> globals);

/// Moves all of a program's, and defines the functions with which the runtime creates them.
void move_variables(llvm::Module& module);

/// Removes llvm.global_ctors or llvm.global_dtors, and returns its functions by priority.
llvm::SmallVector<llvm::Value*> take_functions(llvm::Module& module, llvm::StringRef list_name);

} // namespace ctlpool::pass
