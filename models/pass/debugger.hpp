#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

// With -ctlpool-keep-variables, a debugger can show the program's variables. The steps stay the
// same.
namespace ctlpool::pass {

bool keeps_variables();

/// Tells the debugger that the variable lives in this block from here on.
void note_new_home(llvm::AllocaInst& local, llvm::Instruction& block);

/// The same for a global, which has one address throughout.
void note_new_home(llvm::GlobalVariable& variable, std::uint64_t address);

/// For what is left of a thread-local variable, which holds only its first value.
void hide_from_the_debugger(llvm::GlobalVariable& variable);

/// Keeps a copy of each variable on the stack, where it outlasts its last use. It must be the last
/// stage, so that no copy becomes part of the state.
void copy_variables_to_the_stack(llvm::Module& module);

} // namespace ctlpool::pass
