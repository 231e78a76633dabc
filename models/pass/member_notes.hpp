#pragma once

#include <llvm/IR/Module.h>

// The notes that extents refer to: see engine/cached/base/member_extent.hpp.
namespace ctlpool::pass {

/// Returns the bits that an extent needs for it.
std::uint64_t add_member_note(llvm::Instruction& place, llvm::ArrayRef<std::uint32_t> stretches,
                              std::uint32_t offset, bool is_meant_as_a_run);

/// An array of them all, or null. It comes after optimisation, which would drop it as unused.
llvm::Constant* table_of_member_notes(llvm::Module& module);

} // namespace ctlpool::pass
