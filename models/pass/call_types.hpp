#pragma once

#include <llvm/IR/Function.h>

namespace ctlpool::pass {

/// Labels the function with its type, and passes the type of each call through a pointer or a cast
/// to the function `check`, which compares the two. See support/call_type.hpp.
void watch_call_types(llvm::Function& function, llvm::StringRef check);

} // namespace ctlpool::pass
