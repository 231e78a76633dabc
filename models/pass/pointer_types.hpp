#pragma once

#include <string>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

// Clang's tags for alias analysis take all pointers to structures for one type. But each test of
// its object-size sanitiser names the type of the access that follows, casts included.
//
// A name here is the target's last word and a star for each level, without qualifiers, signs,
// scopes or template arguments. It is empty for void* and wherever there is doubt.
namespace ctlpool::pass {

/// Comes first of all: takes those tests out again, and leaves the names with the accesses.
void take_names_of_pointers(llvm::Module& module);

std::string name_of_pointer(const llvm::DIType* type);
/// For a load or a store of a pointer.
std::string name_of_pointer(const llvm::Instruction& access);

} // namespace ctlpool::pass
