#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Has the engine check the alignment of each access that the code does not show to be right.
void check_alignments(llvm::Module& module);

} // namespace ctlpool::pass
