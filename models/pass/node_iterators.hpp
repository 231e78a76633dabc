#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// The end() of a list, a map or a set points into the container, where there is no element.
void check_node_iterators(llvm::Module& module);

} // namespace ctlpool::pass
