#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>

// An optimiser may delete or fold whatever is undefined. These stages turn each such fault of a
// program into something that it has to keep.
namespace ctlpool::pass {

/// Tests each divisor, shift, index and assumption, and takes back the promises that let a call be
/// dropped. It leaves markers, which check_pointer_arithmetic removes.
void expose_faults(llvm::Module& module);

void fail_if(llvm::Value* condition, llvm::Instruction& before, llvm::StringRef message);

/// Whether the element, or a member of it, is read or written on the spot.
bool is_accessed(const llvm::User* address);

/// The only pass that removes plain accesses. It turns a local variable into values once each use
/// is known to lie within its bounds and its lifetime, folds the reads that lie within a constant,
/// and makes all other accesses volatile.
struct PromoteLocals : llvm::PassInfoMixin<PromoteLocals> {
  static llvm::PreservedAnalyses run(llvm::Function& function,
                                     llvm::FunctionAnalysisManager& analyses);
};

/// A promoted variable starts as the result of a function whose name starts with this.
inline constexpr llvm::StringLiteral uninitialised_prefix = "ctlpool_uninitialised_";
bool is_uninitialised(const llvm::Value& value);

/// Once nothing can fold them any more, such values are zero, like fresh memory.
void zero_uninitialised(llvm::Module& module);

/// Whether some path leads from one of `earlier` to one of `later`, and not by way of a barrier.
bool may_come_after(llvm::ArrayRef<llvm::Instruction*> later,
                    llvm::ArrayRef<llvm::Instruction*> earlier,
                    llvm::ArrayRef<llvm::Instruction*> barriers);

/// Whether some path leads from the variable's end to one of these, and not by way of its start.
bool may_be_dead_at(llvm::AllocaInst& local, llvm::ArrayRef<llvm::Instruction*> uses);

/// Whether the address is only read and written, at constant offsets within `size` bytes.
bool is_used_within(llvm::Value& address, std::uint64_t size);

} // namespace ctlpool::pass
