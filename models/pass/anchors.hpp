#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Finds the places where a POSIX object may be initialised even if the last one there was never
/// destroyed: under a constructor, and in a variable that is declared as bytes. See
/// engine/cached/abi/anchor_abi.hpp.
void mark_reused_storage(llvm::Module& module);

/// For a placement new of the program's, which may have no constructor.
void erase_anchors_for_new(llvm::Instruction& place, llvm::Value* storage, std::uint64_t size);

} // namespace ctlpool::pass
