#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// exit() leaves its callers' variables in scope, so what they point to is no leak. Before
/// optimisation, this keeps them in memory, where the search for leaks finds them.
void keep_roots_for_exit(llvm::Module& module);

} // namespace ctlpool::pass
