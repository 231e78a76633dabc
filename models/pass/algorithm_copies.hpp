#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// A container uses std::fill and its like to make new elements, while a program needs objects to
/// be there. So this gives the program's calls copies of their own, and returns those.
llvm::SmallVector<llvm::Function*> copy_assigning_algorithms(llvm::Module& module);

} // namespace ctlpool::pass
