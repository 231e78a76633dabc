#include "pass/overflow.hpp"

#include <optional>

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "engine/cached/abi/value_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;
using engine::cached::Arithmetic;
using llvm::Instruction;
using llvm::Value;

/// It is followed by the number of bits, and takes an Arithmetic and the two operands.
constexpr llvm::StringLiteral overflow_marker = "ctlpool_overflow_";
constexpr llvm::StringLiteral check_verdict = "ctlpool_check_verdict";

/// What clang 19 passes to llvm.ubsantrap.
enum class TrapCode : std::uint8_t {
  add = 0,
  divide = 3,
  to_integer = 5,
  invalid_value = 10,
  multiply = 12,
  negate = 13,
  shift = 20,
  subtract = 21,
};

std::optional<TrapCode> trap_behind(const llvm::BranchInst& branch) {
  const auto* const trap =
      branch.isConditional() ? llvm::dyn_cast<llvm::IntrinsicInst>(&branch.getSuccessor(1)->front())
                             : nullptr;
  if (trap == nullptr || trap->getIntrinsicID() != llvm::Intrinsic::ubsantrap) return std::nullopt;
  return static_cast<TrapCode>(
      llvm::cast<llvm::ConstantInt>(trap->getArgOperand(0))->getZExtValue());
}

/// None for a trap that is about something else.
std::optional<Arithmetic> arithmetic_of(TrapCode code) {
  switch (code) {
  case TrapCode::add: return Arithmetic::add;
  case TrapCode::subtract: return Arithmetic::subtract;
  case TrapCode::multiply: return Arithmetic::multiply;
  case TrapCode::negate: return Arithmetic::negate;
  case TrapCode::shift: return Arithmetic::shift_left;
  case TrapCode::to_integer: return Arithmetic::to_integer;
  case TrapCode::invalid_value: return Arithmetic::to_enumeration;
  default: return std::nullopt;
  }
}

/// The bits in which the operand of a shift or a conversion could hold a time.
Value* bits_of_operand(CheckBuilder& builder, const Instruction& operation) {
  if (!llvm::isa<llvm::FPToSIInst, llvm::FPToUIInst, llvm::ShlOperator>(operation))
    return builder.getInt64(0); // it was a constant
  Value* operand = operation.getOperand(0);
  if (operand->getType()->isX86_FP80Ty())
    operand = builder.CreateFPTrunc(operand, builder.getDoubleTy());
  return builder.CreateBitCast(operand,
                               builder.getIntNTy(operand->getType()->getPrimitiveSizeInBits()));
}

void pass_on_verdict(llvm::BranchInst& branch, Arithmetic kind) {
  CheckBuilder builder(&branch);
  Value* const operand = bits_of_operand(builder, branch.getSuccessor(0)->front());
  builder.check(check_verdict, {builder.number(kind),
                                builder.CreateZExt(branch.getCondition(), builder.getInt32Ty()),
                                builder.CreateZExtOrTrunc(operand, builder.getInt64Ty()),
                                builder.getInt32(operand->getType()->getIntegerBitWidth())});
}

/// The operation whose flag the branch tests, if the engine can redo it.
llvm::WithOverflowInst* operation_tested_by(const llvm::BranchInst& branch) {
  const auto* const negation = llvm::dyn_cast<llvm::BinaryOperator>(branch.getCondition());
  auto* const flag = negation != nullptr
                         ? llvm::dyn_cast<llvm::ExtractValueInst>(negation->getOperand(0))
                         : nullptr;
  auto* const operation =
      flag != nullptr ? llvm::dyn_cast<llvm::WithOverflowInst>(flag->getOperand(0)) : nullptr;
  const llvm::Type* const type = operation != nullptr ? operation->getLHS()->getType() : nullptr;
  return type != nullptr && operation->isSigned() &&
                 (type->isIntegerTy(32) || type->isIntegerTy(64))
             ? operation
             : nullptr;
}

void restore_plain_arithmetic(llvm::WithOverflowInst& operation, Arithmetic kind) {
  CheckBuilder builder(&operation);
  builder.check(
      (overflow_marker + llvm::Twine(operation.getLHS()->getType()->getIntegerBitWidth())).str(),
      {builder.number(kind), operation.getLHS(), operation.getRHS()});
  auto* const plain = Builder(&operation)
                          .Insert(llvm::BinaryOperator::CreateNSW(
                              operation.getBinaryOp(), operation.getLHS(), operation.getRHS()));
  for (llvm::User* user : llvm::make_early_inc_range(operation.users())) {
    auto* const part = llvm::cast<llvm::ExtractValueInst>(user);
    part->replaceAllUsesWith(part->getIndices()[0] == 0 ? static_cast<Value*>(plain)
                                                        : builder.getFalse());
    part->eraseFromParent();
  }
  operation.eraseFromParent();
  // Clang counts the choice that abs() makes as part of its test.
  for (llvm::User* user : plain->users()) {
    auto* const choice = llvm::dyn_cast<llvm::SelectInst>(user);
    if (choice == nullptr) continue;
    choice->setMetadata(llvm::LLVMContext::MD_nosanitize, nullptr);
    if (auto* const sign = llvm::dyn_cast<Instruction>(choice->getCondition()))
      sign->setMetadata(llvm::LLVMContext::MD_nosanitize, nullptr);
  }
}

bool is_an_overflow_marker(const Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(overflow_marker);
}

class OverflowChecker {
public:
  explicit OverflowChecker(llvm::Function& function) : dominators_(function), loops_(dominators_) {
    llvm::SmallVector<const Instruction*> queue;
    for (const Instruction& instruction : llvm::instructions(function)) {
      if ((instruction.isTerminator() || instruction.mayHaveSideEffects()) &&
          !is_an_overflow_marker(&instruction))
        queue.push_back(&instruction);
    }
    while (!queue.empty()) {
      const Instruction* const instruction = queue.pop_back_val();
      if (!needed_.insert(instruction).second) continue;
      for (const Value* operand : instruction->operand_values()) {
        if (const auto* const earlier = llvm::dyn_cast<Instruction>(operand))
          queue.push_back(earlier);
      }
    }
  }

  void lower(llvm::CallInst& marker) {
    const auto kind = static_cast<Arithmetic>(
        llvm::cast<llvm::ConstantInt>(marker.getArgOperand(0))->getZExtValue());
    Value* const left = marker.getArgOperand(1);
    Value* const right = marker.getArgOperand(2);
    if (cannot_overflow(kind, left, right, marker)) return;
    CheckBuilder builder(&marker);
    Value* const bits = builder.getInt32(left->getType()->getIntegerBitWidth());
    const auto wide = [&](Value* value) { return builder.CreateSExt(value, builder.getInt64Ty()); };

    if (kind != Arithmetic::multiply && (is_an_unread_sum(left) || is_an_unread_sum(right))) {
      for (Value* term : {left, right}) {
        if (!is_an_unread_sum(term)) builder.check("ctlpool_check_term", {wide(term), bits});
      }
    } else if (llvm::LoadInst* const old =
                   kind == Arithmetic::add ? counter_in(left, right) : nullptr) {
      builder.check("ctlpool_check_counter",
                    {old->getPointerOperand(), wide(unreported_copy_of(old)),
                     wide(unreported_copy_of(old == left ? right : left)), bits});
    } else {
      builder.check("ctlpool_check_overflow",
                    {builder.number(kind), wide(left), wide(right), bits});
    }
  }

private:
  bool cannot_overflow(Arithmetic kind, const Value* left, const Value* right,
                       const Instruction& place) const {
    const llvm::SimplifyQuery query(place.getDataLayout(), &dominators_, nullptr, &place, false);
    const llvm::OverflowResult result =
        kind == Arithmetic::add        ? llvm::computeOverflowForSignedAdd(left, right, query)
        : kind == Arithmetic::multiply ? llvm::computeOverflowForSignedMul(left, right, query)
                                       : llvm::computeOverflowForSignedSub(left, right, query);
    return result == llvm::OverflowResult::NeverOverflows;
  }

  /// Whether only the check would keep this value, from round to round of a loop that may wait for
  /// another thread. Each round would then be a new state.
  bool is_an_unread_sum(const Value* value) const {
    bool is_carried = false;
    llvm::SmallPtrSet<const Value*, 8> seen;
    for (llvm::SmallVector<const Value*> queue{value}; !queue.empty();) {
      const Value* const part = queue.pop_back_val();
      if (const auto* const number = llvm::dyn_cast<llvm::ConstantInt>(part);
          number != nullptr && number->getBitWidth() == value->getType()->getIntegerBitWidth() &&
          engine::cached::is_large_count(number->getSExtValue(), number->getBitWidth()))
        return false;
      const auto* const instruction = llvm::dyn_cast<Instruction>(part);
      if (instruction == nullptr || needed_.contains(instruction) || !seen.insert(part).second)
        continue;
      is_carried |=
          llvm::isa<llvm::PHINode>(part) && heads_a_waiting_loop(*instruction->getParent());
      llvm::append_range(queue, instruction->operand_values());
    }
    return is_carried;
  }

  bool heads_a_waiting_loop(const llvm::BasicBlock& head) const {
    const auto may_wait = [](const Instruction& instruction) {
      return instruction.isAtomic() || (llvm::isa<llvm::CallBase>(instruction) &&
                                        !llvm::isa<llvm::IntrinsicInst>(instruction) &&
                                        !instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize));
    };
    return loops_.isLoopHeader(&head) &&
           llvm::any_of(loops_.getLoopFor(&head)->blocks(), [&](const llvm::BasicBlock* block) {
             return llvm::any_of(*block, may_wait);
           });
  }

  /// The read in `*counter += amount`, which hook_accesses must find with no other use.
  static llvm::LoadInst* counter_in(Value* left, Value* right) {
    for (Value* operand : {left, right}) {
      auto* const old = llvm::dyn_cast<llvm::LoadInst>(operand);
      if (old == nullptr || old->isAtomic() || !old->hasNUses(2)) continue;
      for (const llvm::User* sum : old->users()) {
        const auto* const store =
            sum->hasOneUse() ? llvm::dyn_cast<llvm::StoreInst>(sum->user_back()) : nullptr;
        if (llvm::isa<llvm::AddOperator>(sum) && store != nullptr &&
            store->getPointerOperand() == old->getPointerOperand())
          return old;
      }
    }
    return nullptr;
  }

  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::DenseSet<const Instruction*> needed_; // by anything but a marker
};

} // namespace

void mark_overflows(llvm::Function& function) {
  llvm::SmallVector<llvm::BasicBlock*> continuations;
  for (llvm::BranchInst* branch : all_of_kind<llvm::BranchInst>(function)) {
    const std::optional<TrapCode> code = trap_behind(*branch);
    const std::optional<Arithmetic> kind = code ? arithmetic_of(*code) : std::nullopt;
    if (!kind && code != TrapCode::divide) continue; // expose_faults has its own test for that
    if (llvm::WithOverflowInst* const operation = operation_tested_by(*branch);
        kind && operation != nullptr)
      restore_plain_arithmetic(*operation, *kind);
    else if (kind && (kind != Arithmetic::to_enumeration || is_the_users(*branch)))
      pass_on_verdict(*branch, *kind);
    continuations.push_back(branch->getSuccessor(0));
    Value* const condition = branch->getCondition();
    llvm::ReplaceInstWithInst(branch, llvm::BranchInst::Create(continuations.back()));
    llvm::RecursivelyDeleteTriviallyDeadInstructions(condition);
  }
  for (llvm::BasicBlock* block : continuations) llvm::MergeBlockIntoPredecessor(block);
}

void check_overflows(llvm::Function& function) {
  std::optional<OverflowChecker> checker;
  for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
    if (is_an_overflow_marker(call)) {
      if (!checker) checker.emplace(function);
      checker->lower(*call);
      call->eraseFromParent();
    } else if (call->getCalledOperand()->getName() == check_verdict &&
               call->getArgOperand(1) == Builder(call).getInt32(1)) {
      call->eraseFromParent();
    }
  }
}

} // namespace ctlpool::pass
