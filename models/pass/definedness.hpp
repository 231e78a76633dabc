#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/IRBuilder.h>

#include "support/stream_input.hpp"

// Each value has a shadow: an integer as wide as the value is in memory, with a 1 for each bit that
// was never given a value. Shadows follow copies and arithmetic, and are tested only where a value
// steers the program. The engine keeps those of memory.
namespace ctlpool::pass {

/// Adds the shadows and their tests to a whole program.
void track_definedness(llvm::Module& module);

/// The instructions and parameters that an undefined bit could reach. A function stands for its
/// result. All others need no shadow.
using Suspects = llvm::DenseSet<const llvm::Value*>;
Suspects find_suspects(const llvm::Module& module);

/// Whether the call goes to a function of the module, or may.
bool passes_shadows(const llvm::CallBase& call);
/// Whether passing this argument is a use of it rather than a copy.
bool is_used_by_the_call(const llvm::CallBase& call, unsigned index);

/// Whether the shadow is null or the constant 0.
bool is_zero(const llvm::Value* shadow);
/// Null for a type that has no bits.
llvm::IntegerType* shadow_type(llvm::Type* type, const llvm::DataLayout& layout);

/// The shadow of an instruction that only computes, from those of its operands. It is emitted.
llvm::Value* compute_shadow(llvm::IRBuilder<>& builder, llvm::Instruction& instruction,
                            llvm::ArrayRef<llvm::Value*> shadows);

using support::StreamInput;
StreamInput stream_input_of(const llvm::CallBase& call);

/// Defines what the call writes unseen.
void define_unseen_writes(llvm::IRBuilder<>& builder, llvm::CallBase& call);

// The engine's calls for up to a word of memory. hook_accesses() merges them with its own.
inline constexpr llvm::StringLiteral load_shadow = "ctlpool_load_shadow";
inline constexpr llvm::StringLiteral test_shadow = "ctlpool_test_shadow";
inline constexpr llvm::StringLiteral store_shadow = "ctlpool_store_shadow";
inline constexpr llvm::StringLiteral store_typed = "ctlpool_store_typed";

} // namespace ctlpool::pass
