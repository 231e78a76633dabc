#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// A constructor ends the life of whatever was in its storage. So it may initialise a POSIX object
/// there, even if the last one was never destroyed: see engine/cached/abi/anchor_abi.hpp.
void erase_anchors_in_constructors(llvm::Module& module);

} // namespace ctlpool::pass
