#pragma once

#include <llvm/IR/Module.h>

#include "pass/named_types.hpp"

namespace ctlpool::pass {

/// Finds the places where a POSIX object may be initialised even if the last one there was never
/// destroyed: under a constructor, and in a variable that is declared as bytes. See
/// engine/cached/abi/anchor_abi.hpp.
void mark_reused_storage(llvm::Module& module);

/// For a placement new with no initialiser, whose type only the text shows.
void erase_anchors_for_new(llvm::Instruction& place, llvm::Value* storage,
                           const llvm::DebugLoc& expression, NamedTypes& types);

} // namespace ctlpool::pass
