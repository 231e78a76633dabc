#include "pass/box_emitter.hpp"

#include <bit>

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::NumberFormat;
using llvm::Value;

constexpr unsigned bits_of_a_half = 32;

/// Whether it is an integer whose known bits leave room for a narrow box's tag.
bool may_look_like_a_box(const Value* value, const llvm::DataLayout& layout) {
  if (value == nullptr || !format_of(value) || !value->getType()->isIntegerTy()) return false;
  constexpr std::uint64_t tag = engine::cached::narrow_box_tag << engine::cached::box_index_bits;
  const std::uint64_t may_be_set = (~llvm::computeKnownBits(value, layout).Zero).getZExtValue();
  return (may_be_set & tag) == tag || (may_be_set >> bits_of_a_half & tag) == tag;
}

} // namespace

std::optional<NumberFormat> format_of(const Value* value) {
  const llvm::Type* const type = value->getType();
  if (type->isIntegerTy(32)) return NumberFormat::int32;
  if (type->isIntegerTy(64)) return NumberFormat::int64;
  if (type->isFloatTy()) return NumberFormat::float32;
  if (type->isDoubleTy()) return NumberFormat::float64;
  if (type->isX86_FP80Ty()) return NumberFormat::float80;
  return std::nullopt;
}

void BoxEmitter::continue_after(llvm::Instruction& instruction) {
  if (auto* const call = llvm::dyn_cast<llvm::InvokeInst>(&instruction))
    builder_.SetInsertPoint(
        llvm::SplitEdge(call->getParent(), call->getNormalDest())->getFirstInsertionPt());
  else builder_.SetInsertPoint(instruction.getNextNode());
  builder_.SetCurrentDebugLocation(instruction.getDebugLoc());
}

Value* BoxEmitter::to_bits(Value* value) {
  if (value->getType()->isX86_FP80Ty())
    value = builder_.CreateFPTrunc(value, builder_.getDoubleTy());
  llvm::Type* const bits = builder_.getIntNTy(value->getType()->getPrimitiveSizeInBits());
  return builder_.CreateZExt(builder_.CreateBitCast(value, bits), builder_.getInt64Ty());
}

/// See NumberFormat::float80.
Value* BoxEmitter::to_operand(Value* value) {
  Value* const bits = to_bits(value);
  if (!value->getType()->isX86_FP80Ty()) return bits;
  const auto size_of = [&](Value* it) {
    return builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, it);
  };
  Value* const wanted = size_of(value);
  Value* const nearest = size_of(from_bits(bits, value->getType()));
  const auto as_word = [&](Value* test) { return builder_.CreateZExt(test, bits->getType()); };
  return builder_.CreateOr(
      builder_.CreateSub(bits, as_word(builder_.CreateFCmpOGT(nearest, wanted))),
      as_word(builder_.CreateFCmpONE(nearest, wanted)));
}

Value* BoxEmitter::from_bits(Value* bits, llvm::Type* type) {
  llvm::Type* const stored = type->isX86_FP80Ty() ? builder_.getDoubleTy() : type;
  Value* const value = builder_.CreateBitCast(
      builder_.CreateTrunc(bits, builder_.getIntNTy(stored->getPrimitiveSizeInBits())), stored);
  return stored != type ? builder_.CreateFPExt(value, type) : value;
}

Value* BoxEmitter::has_tag(Value* value) {
  using namespace engine::cached;
  const auto is_tag = [&](Value* bits, unsigned width) { // of a narrow box, or of a wide one
    return builder_.CreateICmpEQ(builder_.CreateLShr(bits, width - box_index_bits + 1),
                                 llvm::ConstantInt::get(bits->getType(), narrow_box_tag / 2));
  };
  const NumberFormat format = format_of(value).value_or(NumberFormat::int64);
  Value* const bits = to_bits(value);
  Value* const top = is_tag(bits, is_wide(format) ? 2 * bits_of_a_half : bits_of_a_half);
  if (format != NumberFormat::int64) return top;
  return builder_.CreateOr(
      top, is_tag(builder_.CreateTrunc(bits, builder_.getInt32Ty()), bits_of_a_half));
}

llvm::BasicBlock* BoxEmitter::begin_if(Value* test) {
  llvm::BasicBlock* const head = builder_.GetInsertBlock();
  const llvm::DebugLoc place = builder_.getCurrentDebugLocation();
  builder_.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      test, builder_.GetInsertPoint(), false,
      llvm::MDBuilder(builder_.getContext()).createUnlikelyBranchWeights()));
  builder_.SetCurrentDebugLocation(place);
  return head;
}

llvm::BasicBlock* BoxEmitter::begin_if_tagged(llvm::ArrayRef<Value*> operands, Value* result) {
  const llvm::DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
  Value* test = may_look_like_a_box(result, layout) ? has_tag(result) : nullptr;
  for (Value* operand : operands) {
    if (may_be_box(operand))
      test = test != nullptr ? builder_.CreateOr(test, has_tag(operand)) : has_tag(operand);
  }
  return begin_if(test);
}

llvm::PHINode* BoxEmitter::merge(llvm::BasicBlock* head, Value* plain, Value* boxed) {
  llvm::BasicBlock* const slow = builder_.GetInsertBlock();
  llvm::PHINode* const merged =
      llvm::PHINode::Create(plain->getType(), 2, "", slow->getSingleSuccessor()->begin());
  merged->addIncoming(plain, head);
  merged->addIncoming(boxed, slow);
  add_candidate(merged);
  return merged;
}

Value* BoxEmitter::calculate(engine::cached::Calculation kind, bool is_signed, Value* left,
                             Value* right, Value* plain) {
  const engine::cached::BoxedInstruction instruction{
      kind, format_of(left).value_or(NumberFormat::int64),
      format_of(plain).value_or(NumberFormat::int32), is_signed};
  if (instruction.uses_constraints()) emit(builder_, "ctlpool_sched_calculate", {});
  return from_bits(emit(builder_, "ctlpool_time_calculate",
                        {builder_.getInt32(std::bit_cast<std::uint32_t>(instruction)),
                         to_operand(left), to_operand(right), to_bits(plain)},
                        builder_.getInt64Ty()),
                   plain->getType());
}

void BoxEmitter::require_number(llvm::Instruction& before, Value* value, Value* stream) {
  if (!may_be_box(value)) return;
  builder_.SetInsertPoint(&before);
  begin_if_tagged(value);
  const auto format = static_cast<std::uint32_t>(format_of(value).value_or(NumberFormat::int64));
  emit(builder_, "ctlpool_time_require_number",
       {to_bits(value), builder_.getInt32(format),
        stream != nullptr ? stream : llvm::Constant::getNullValue(builder_.getPtrTy())});
}

void BoxEmitter::require_number_at(llvm::Instruction& before, Value* value, unsigned bit) {
  if (!may_be_box(value)) return;
  builder_.SetInsertPoint(&before);
  Value* const half = builder_.CreateTrunc(builder_.CreateLShr(value, bit - bit % bits_of_a_half),
                                           builder_.getInt32Ty());
  add_candidate(half);
  require_number(before, half);
}

void BoxEmitter::note_plain(Value* value) {
  if (!may_look_like_a_box(value, builder_.GetInsertBlock()->getDataLayout())) return;
  begin_if(has_tag(value));
  emit(builder_, "ctlpool_time_note_plain", {to_bits(value)});
}

} // namespace ctlpool::pass
