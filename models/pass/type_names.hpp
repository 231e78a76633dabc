#pragma once

#include <string>

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Module.h>

// Names that are equal for the types which the aliasing rules take for the same, in all the files
// of a program. They leave out qualifiers and signs.
namespace ctlpool::pass {

bool has_a_file_in_c(const llvm::Module& module);

/// It is empty for one that stands for any other pointer, as void* does.
std::string name_of_pointer(const llvm::Module& module, const llvm::DIType& pointer);
/// For a structure, a union or an enumeration.
std::string name_of_composite(const llvm::Module& module, const llvm::DICompositeType& type);

} // namespace ctlpool::pass
