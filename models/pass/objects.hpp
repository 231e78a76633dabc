#pragma once

#include <llvm/IR/IRBuilder.h>

// The stages that let the engine know the bounds and the lifetime of each object of a program.
namespace ctlpool::pass {

/// Marks the local variables of the checker's own code, which stay on the stack, where nothing is
/// checked. It comes before they are inlined into the program's functions.
void trust_the_checker(llvm::Module& module);
void keep_on_the_stack(llvm::AllocaInst& local);

/// Makes each local variable that is still in memory a block of the model's heap.
void move_locals(llvm::Module& module);

/// Has the engine check that pointer arithmetic stays near the object that it starts from, and that
/// the two sides of a copy are apart. It also turns the markers of expose_faults into checks.
void check_pointer_arithmetic(llvm::Module& module);

/// After that stage: how wide each gap must be for the program's container_of to stay within it.
std::size_t least_gap_in(const llvm::Module& module);

/// Puts the constants into one variable of this name, with gaps, and tells the engine their places.
inline constexpr llvm::StringLiteral constants_name = "ctlpool.constants";
void gather_constants(llvm::IRBuilder<>& builder);

} // namespace ctlpool::pass
