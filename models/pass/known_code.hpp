#pragma once

#include <llvm/IR/IntrinsicInst.h>

// What a program may use though the checker has not compiled it.
namespace ctlpool::pass {

/// For a function or a variable that the module only declares.
bool is_known(llvm::GlobalValue& value);
bool is_known(const llvm::IntrinsicInst& call);
bool is_in_a_system_library(llvm::StringRef name);

/// Whether this function of a library keeps no state and takes no lock, so that it may run unseen.
bool is_known_to_be_harmless(const llvm::Function& function);
std::string readable_name(const llvm::GlobalValue& value);

} // namespace ctlpool::pass
