#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

// The engine knows whole objects, and an address does not say which member it was made from. So a
// pointer to a member carries that member's bounds with it: see
// engine/cached/memory/member_bounds.hpp.
namespace ctlpool::pass {

/// Before optimisation: passes each address of a member that may be overrun through a marker.
void mark_members(llvm::Module& module);

/// It takes the address, an extent, and the padding after a member that may be longer than
/// its type says, or else -1. It returns the address.
inline constexpr llvm::StringLiteral member_marker = "ctlpool_member";

inline bool is_a_member_marker(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == member_marker;
}

/// Removes the markers that are only used within their bounds, so that locals can be promoted. The
/// needless markers of null_uses.hpp and seals.hpp go with them.
void unmark_safe_members(llvm::Function& function);

/// The optimiser takes two local variables for apart, even if one has ended before the other began.
/// A marker with no extent keeps it from seeing which they are.
void hide_dead_locals_from_comparisons(llvm::Function& function);

/// After optimisation: removes the other markers, and checks the accesses that they lead to.
void check_members(llvm::Module& module);

} // namespace ctlpool::pass
