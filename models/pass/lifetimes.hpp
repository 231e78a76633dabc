#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

// The objects that end while their memory stays. Both stages come before optimisation.
namespace ctlpool::pass {

/// Makes each of a coroutine's variables a block of its own, if a pointer to it can be kept. In the
/// coroutine's frame it would last as long as that does.
void move_coroutine_locals(llvm::Function& function);

/// Has a destructor of the user's, or a container that destroys an element, leave the object's
/// bytes undefined.
void mark_end_of_object(llvm::Function& function);

/// It takes an address and a size.
inline constexpr llvm::StringLiteral end_object = "ctlpool_end_object";

inline bool ends_an_object(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == end_object;
}

} // namespace ctlpool::pass
