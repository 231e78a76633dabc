// Where undefined bits can go, and what each operation makes of them.

#include <llvm/IR/IntrinsicInst.h>

#include "pass/definedness.hpp"
#include "pass/faults.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using llvm::Instruction;
using llvm::Value;

/// The builder folds only what is wholly constant, and most shadows are zero.
Value* either(Builder& builder, Value* left, Value* right) {
  return is_zero(left) ? right : is_zero(right) ? left : builder.CreateOr(left, right);
}

Value* both(Builder& builder, Value* shadow, Value* bits) {
  return is_zero(shadow) ? shadow : is_zero(bits) ? bits : builder.CreateAnd(shadow, bits);
}

/// Wholly undefined if any bit of these is.
Value* spread(Builder& builder, llvm::ArrayRef<Value*> shadows, llvm::Type* type) {
  Value* any = builder.getFalse();
  for (Value* shadow : shadows) {
    if (shadow != nullptr)
      any = either(builder, any,
                   shadow->getType()->isIntegerTy(1) ? shadow : builder.CreateIsNotNull(shadow));
  }
  return builder.CreateSExt(any, type);
}

/// A defined 0 decides an `and`, and a defined 1 an `or`. Bit-fields depend on that.
Value* of_a_mask(Builder& builder, const Instruction& mask, llvm::ArrayRef<Value*> shadows) {
  Value* shadow = both(builder, shadows[0], shadows[1]);
  for (const unsigned side : {0U, 1U}) {
    if (is_zero(shadows[side])) continue;
    Value* other = mask.getOperand(1 - side);
    if (mask.getOpcode() == Instruction::Or) other = builder.CreateNot(other);
    shadow = either(builder, shadow, both(builder, shadows[side], other));
  }
  return shadow;
}

/// Null for an operation that has no rule of its own.
Value* of_integers(Builder& builder, Instruction& operation, llvm::ArrayRef<Value*> shadows,
                   llvm::Type* type) {
  switch (operation.getOpcode()) {
  case Instruction::And:
  case Instruction::Or: return of_a_mask(builder, operation, shadows);
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Xor: return either(builder, shadows[0], shadows[1]);
  case Instruction::Mul: { // from the lowest undefined bit upwards
    Value* const any = either(builder, shadows[0], shadows[1]);
    return either(builder, any, builder.CreateNeg(any));
  }
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
    return either(builder,
                  builder.CreateBinOp(llvm::cast<llvm::BinaryOperator>(operation).getOpcode(),
                                      shadows[0], operation.getOperand(1)),
                  spread(builder, shadows[1], type));
  case Instruction::SExt: return builder.CreateSExt(shadows[0], type);
  case Instruction::ZExt:
  case Instruction::Trunc:
  case Instruction::PtrToInt:
  case Instruction::IntToPtr: return builder.CreateZExtOrTrunc(shadows[0], type);
  case Instruction::GetElementPtr:
    return either(builder, shadows[0], spread(builder, shadows.drop_front(), type));
  default: return nullptr;
  }
}

/// The first bit of the member or element that the instruction extracts or inserts.
std::optional<std::uint64_t> place_of_part(const Instruction& instruction) {
  const llvm::DataLayout& layout = instruction.getDataLayout();
  llvm::Type* whole = instruction.getOperand(0)->getType();
  if (llvm::isa<llvm::ExtractElementInst, llvm::InsertElementInst>(instruction)) {
    const auto* const index = llvm::dyn_cast<llvm::ConstantInt>(*std::prev(instruction.op_end()));
    if (index == nullptr) return std::nullopt;
    return index->getZExtValue() * layout.getTypeSizeInBits(whole->getScalarType());
  }
  llvm::ArrayRef<unsigned> path;
  if (const auto* const extract = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction))
    path = extract->getIndices();
  else if (const auto* const insert = llvm::dyn_cast<llvm::InsertValueInst>(&instruction))
    path = insert->getIndices();
  else return std::nullopt;
  std::uint64_t bit = 0;
  for (const unsigned index : path) {
    auto* const structure = llvm::dyn_cast<llvm::StructType>(whole);
    whole = structure != nullptr ? structure->getElementType(index) : whole->getArrayElementType();
    bit += structure != nullptr ? layout.getStructLayout(structure)->getElementOffsetInBits(index)
                                : layout.getTypeAllocSizeInBits(whole) * index;
  }
  return bit;
}

Value* of_a_part(Builder& builder, const Instruction& instruction, llvm::ArrayRef<Value*> shadows,
                 llvm::IntegerType* type, unsigned bit) {
  if (llvm::isa<llvm::ExtractValueInst, llvm::ExtractElementInst>(instruction))
    return builder.CreateTrunc(builder.CreateLShr(shadows[0], bit), type);
  const llvm::APInt part = llvm::APInt::getBitsSet(
      type->getBitWidth(), bit, bit + shadows[1]->getType()->getIntegerBitWidth());
  return either(builder, builder.CreateAnd(shadows[0], ~part),
                builder.CreateShl(builder.CreateZExt(shadows[1], type), bit));
}

bool is_a_source(const Instruction& instruction) {
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction))
    return is_uninitialised(*call) ||
           (passes_shadows(*call) && call->getCalledFunction() == nullptr);
  return llvm::isa<llvm::LoadInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction);
}

bool is_a_reference(const llvm::AttributeSet& parameter) {
  return parameter.hasAttribute(llvm::Attribute::Dereferenceable) ||
         parameter.hasAttribute(llvm::Attribute::DereferenceableOrNull) ||
         parameter.hasAttribute(llvm::Attribute::StructRet);
}

/// Where the undefined bits of an operand go next; null if nowhere.
const Value* successor_of(const llvm::Use& use) {
  if (const auto* const exit = llvm::dyn_cast<llvm::ReturnInst>(use.getUser()))
    return exit->getFunction();
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  if (call == nullptr || llvm::isa<llvm::IntrinsicInst>(call)) return use.getUser();
  const llvm::Function* const callee = call->getCalledFunction();
  if (callee == nullptr || callee->isDeclaration() || !call->isArgOperand(&use) ||
      use.getOperandNo() >= callee->arg_size() || is_used_by_the_call(*call, use.getOperandNo()))
    return nullptr;
  return callee->getArg(use.getOperandNo());
}

} // namespace

bool is_zero(const Value* shadow) {
  const auto* const constant = llvm::dyn_cast_or_null<llvm::Constant>(shadow);
  return shadow == nullptr || (constant != nullptr && constant->isNullValue());
}

llvm::IntegerType* shadow_type(llvm::Type* type, const llvm::DataLayout& layout) {
  if (!type->isSized() || layout.getTypeSizeInBits(type) == 0) return nullptr;
  return llvm::IntegerType::get(type->getContext(), layout.getTypeSizeInBits(type));
}

bool passes_shadows(const llvm::CallBase& call) {
  const auto* const callee = llvm::dyn_cast<llvm::Function>(call.getCalledOperand());
  return !call.isInlineAsm() && (callee == nullptr || !callee->isDeclaration());
}

bool is_used_by_the_call(const llvm::CallBase& call, unsigned index) {
  if (call.isInlineAsm()) return false;
  const llvm::Function* const callee = call.getCalledFunction();
  if (passes_shadows(call) && index < call.getFunctionType()->getNumParams())
    return is_a_reference(
        (callee != nullptr ? callee->getAttributes() : call.getAttributes()).getParamAttrs(index));
  // Only a structure that is passed in registers lacks the attribute, for its padding.
  return call.paramHasAttr(index, llvm::Attribute::NoUndef) ||
         call.getCalledOperand()->getName().starts_with("ctlpool_");
}

Suspects find_suspects(const llvm::Module& module) {
  Suspects suspects;
  llvm::SmallVector<const Value*> queue;
  const auto suspect = [&](const Value* value) {
    if (value != nullptr && suspects.insert(value).second) queue.push_back(value);
  };
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) continue;
    const bool has_unknown_callers = function.hasAddressTaken();
    for (const llvm::Argument& parameter : function.args()) {
      if (has_unknown_callers &&
          !is_a_reference(function.getAttributes().getParamAttrs(parameter.getArgNo())))
        suspect(&parameter);
    }
    for (const Instruction& instruction : llvm::instructions(function)) {
      if (is_a_source(instruction)) suspect(&instruction);
    }
  }
  while (!queue.empty()) {
    const Value* const value = queue.pop_back_val();
    for (const llvm::Use& use : value->uses()) {
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
      if (!llvm::isa<llvm::Function>(value)) suspect(successor_of(use));
      else if (call != nullptr && call->isCallee(&use)) suspect(call);
    }
  }
  return suspects;
}

Value* compute_shadow(Builder& builder, Instruction& instruction, llvm::ArrayRef<Value*> shadows) {
  llvm::IntegerType* const type = shadow_type(instruction.getType(), instruction.getDataLayout());
  if (llvm::all_of(shadows, is_zero)) return llvm::Constant::getNullValue(type);
  if (llvm::isa<llvm::BitCastInst, llvm::FreezeInst>(instruction)) return shadows[0];
  if (const std::optional<std::uint64_t> bit = place_of_part(instruction))
    return of_a_part(builder, instruction, shadows, type, *bit);
  if (llvm::isa<llvm::SelectInst>(instruction) &&
      !instruction.getOperand(0)->getType()->isVectorTy())
    return either(builder, spread(builder, shadows[0], type),
                  shadows[1] == shadows[2]
                      ? shadows[1]
                      : builder.CreateSelect(instruction.getOperand(0), shadows[1], shadows[2]));
  if (auto* const shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction);
      shuffle != nullptr && !shuffle->getType()->isPtrOrPtrVectorTy()) {
    llvm::Type* const lanes = llvm::VectorType::getInteger(
        llvm::cast<llvm::VectorType>(shuffle->getOperand(0)->getType()));
    llvm::SmallVector<int> mask(shuffle->getShuffleMask());
    for (int& lane : mask) lane = std::max(lane, 0);
    return builder.CreateBitCast(
        builder.CreateShuffleVector(builder.CreateBitCast(shadows[0], lanes),
                                    builder.CreateBitCast(shadows[1], lanes), mask),
        type);
  }
  Value* const exact = instruction.getType()->isIntOrPtrTy()
                           ? of_integers(builder, instruction, shadows, type)
                           : nullptr;
  return exact != nullptr ? exact : spread(builder, shadows, type);
}

} // namespace ctlpool::pass
