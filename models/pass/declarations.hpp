#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

// What the source declares, where the code alone does not say it.
namespace ctlpool::pass {

/// Attaches its declaration to each of the user's local variables, since the debug records go.
void keep_declarations(llvm::Function& function);
/// Null if that has not been done for this one.
const llvm::DILocalVariable* declaration_of(const llvm::AllocaInst& local);

/// Without typedefs and qualifiers.
const llvm::DIType* unqualified(const llvm::DIType* type);

/// If the address goes into a variable, a parameter or a result that is declared as a pointer to a
/// number or a character: the type of that. Otherwise null.
const llvm::DIBasicType* declared_target_of(const llvm::Use& address);

} // namespace ctlpool::pass
