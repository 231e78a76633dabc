#pragma once

#include <optional>

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/IRBuilder.h>

#include "engine/cached/abi/time_abi.hpp"

namespace ctlpool::pass {

/// None for a type that cannot be a box.
std::optional<engine::cached::NumberFormat> format_of(const llvm::Value* value);

inline bool is_the_checkers(const llvm::Instruction& instruction) {
  return instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize);
}

/// Emits, in one function, the tests for a box's tag and the calls of the engine behind them.
class BoxEmitter {
public:
  explicit BoxEmitter(llvm::LLVMContext& context) : builder_(context) {}

  llvm::IRBuilder<>& builder() { return builder_; }
  void continue_after(llvm::Instruction& instruction);

  /// Only these values are tested. Returns whether it is a new one.
  bool add_candidate(const llvm::Value* value) {
    return format_of(value) && candidates_.insert(value).second;
  }
  [[nodiscard]] bool may_be_box(const llvm::Value* value) const {
    return candidates_.contains(value);
  }

  /// Either half of a 64-bit integer counts, since it may hold two of 32 bits.
  llvm::Value* has_tag(llvm::Value* value);
  /// Goes on in a new block, which runs if the test holds. Returns the block that makes the test.
  llvm::BasicBlock* begin_if(llvm::Value* test);
  /// The same, if one of the candidates has a tag. So may an integer that was made from them.
  llvm::BasicBlock* begin_if_tagged(llvm::ArrayRef<llvm::Value*> operands,
                                    llvm::Value* result = nullptr);
  /// Ends that block.
  llvm::PHINode* merge(llvm::BasicBlock* head, llvm::Value* plain, llvm::Value* boxed);

  /// `plain` is what the processor has made of the operands.
  llvm::Value* calculate(engine::cached::Calculation kind, bool is_signed, llvm::Value* left,
                         llvm::Value* right, llvm::Value* plain);
  /// See ctlpool_time_require_number.
  void require_number(llvm::Instruction& before, llvm::Value* value, llvm::Value* stream = nullptr);
  /// The same for the 32 bits of an integer that hold this bit.
  void require_number_at(llvm::Instruction& before, llvm::Value* value, unsigned bit);
  /// Tells the engine of an integer that is no box, if it has a tag by chance.
  void note_plain(llvm::Value* value);

private:
  llvm::Value* to_bits(llvm::Value* value);
  llvm::Value* to_operand(llvm::Value* value);
  llvm::Value* from_bits(llvm::Value* bits, llvm::Type* type);

  llvm::IRBuilder<> builder_;
  llvm::SmallPtrSet<const llvm::Value*, 32> candidates_;
};

} // namespace ctlpool::pass
