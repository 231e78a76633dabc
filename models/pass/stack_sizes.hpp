#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// In a program that chooses the size of a stack, has each call and each large variable measured
/// against it: see engine/cached/abi/stack_abi.hpp.
void check_stack_sizes(llvm::Module& module);

} // namespace ctlpool::pass
