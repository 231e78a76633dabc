#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "pass/box_emitter.hpp"
#include "pass/program.hpp"
#include "pass/time.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::Calculation;
using llvm::Instruction;
using llvm::Value;

/// SROA packs the fields of a small struct into one integer, and names what does it.
bool only_packs(const Value* value) {
  const llvm::StringRef name = value->getName();
  return (name.contains("insert.") && !name.contains("insert.ext")) ||
         name.contains("extract.shift");
}

std::pair<Calculation, bool> calculation_and_sign(const llvm::BinaryOperator& operation) {
  switch (operation.getOpcode()) {
  case Instruction::Add: return {Calculation::advance, operation.hasNoSignedWrap()};
  case Instruction::FAdd: return {Calculation::add, true};
  case Instruction::Sub: return {Calculation::subtract, operation.hasNoSignedWrap()};
  case Instruction::FSub: return {Calculation::subtract, true};
  case Instruction::Mul: return {Calculation::multiply, operation.hasNoSignedWrap()};
  case Instruction::FMul: return {Calculation::multiply, true};
  case Instruction::SDiv:
  case Instruction::FDiv: return {Calculation::divide, true};
  case Instruction::UDiv: return {Calculation::divide, false};
  case Instruction::SRem: return {Calculation::remainder, true};
  case Instruction::URem: return {Calculation::remainder, false};
  case Instruction::Shl: return {Calculation::shift_left, true};
  case Instruction::AShr: return {Calculation::shift_right, true};
  case Instruction::LShr: return {Calculation::shift_right, false};
  case Instruction::And: return {Calculation::mask, true};
  default: return {Calculation::other, true};
  }
}

/// The same in plain instructions, or null.
Value* spelt_out(llvm::IntrinsicInst& call) {
  llvm::IRBuilder<> builder(&call);
  Value* const first = call.getArgOperand(0);
  if (const auto* const extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call))
    return builder.CreateSelect(
        builder.CreateICmp(extreme->getPredicate(), first, extreme->getRHS()), first,
        extreme->getRHS());
  switch (call.getIntrinsicID()) {
  case llvm::Intrinsic::fmuladd:
    return builder.CreateFAdd(builder.CreateFMul(first, call.getArgOperand(1)),
                              call.getArgOperand(2));
  case llvm::Intrinsic::abs:
    return builder.CreateSelect(builder.CreateIsNeg(first), builder.CreateNeg(first), first);
  case llvm::Intrinsic::fabs: {
    Value* const zero = llvm::ConstantFP::getZero(first->getType());
    return builder.CreateSelect(builder.CreateFCmpOLE(first, zero), builder.CreateFSub(zero, first),
                                first);
  }
  default: return nullptr;
  }
}

/// Each instruction stays as it is. A test of its operands follows, and then a call of the engine
/// that replaces the result.
class BoxFollower {
public:
  explicit BoxFollower(llvm::Function& function)
      : function_(function), emitter_(function.getContext()) {}

  void run() {
    for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function_)) {
      Value* const same = format_of(call) && call->arg_size() > 0 && !is_the_checkers(*call)
                              ? spelt_out(*call)
                              : nullptr;
      if (same == nullptr) continue;
      call->replaceAllUsesWith(same);
      call->eraseFromParent();
    }
    find_candidates();
    const llvm::SmallVector<Instruction*> original = all_of_kind<Instruction>(function_);
    for (Instruction* instruction : original) {
      if (is_the_checkers(*instruction)) continue;
      if (only_packs(instruction)) follow_packing(*instruction);
      else follow(*instruction);
    }
  }

private:
  // ---- Which values may be boxes

  void find_candidates() {
    llvm::SmallVector<const Value*> queue;
    const auto add = [&](const Value* value) {
      if (emitter_.add_candidate(value)) queue.push_back(value);
    };
    const auto calculates = [](const Value* value) {
      return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::PHINode, llvm::SelectInst,
                       llvm::FreezeInst, llvm::CastInst>(value) &&
             !llvm::isa<llvm::BitCastInst, llvm::PtrToIntInst>(value);
    };
    for (const llvm::Argument& argument : function_.args()) add(&argument);
    for (const Instruction& instruction : llvm::instructions(function_)) {
      if (!calculates(&instruction)) add(&instruction);
    }
    while (!queue.empty()) {
      for (const llvm::User* user : queue.pop_back_val()->users()) {
        if (calculates(user) && !subtracts_pointers(user)) add(user);
      }
    }
  }

  static bool subtracts_pointers(const Value* value) {
    using namespace llvm::PatternMatch;
    return match(value, m_Sub(m_PtrToInt(m_Value()), m_PtrToInt(m_Value())));
  }

  /// `boxed()` emits the result for the case that an operand has a box's tag.
  template <class Boxed> void replace(Instruction& instruction, Boxed boxed) {
    llvm::SmallVector<llvm::Use*> uses;
    for (llvm::Use& use : instruction.uses()) {
      if (!only_packs(use.getUser()) || !instruction.getName().contains("insert.ext"))
        uses.push_back(&use);
    }
    if (uses.empty() && !instruction.isIntDivRem()) return;
    instruction.dropPoisonGeneratingFlags();
    emitter_.continue_after(instruction);
    llvm::BasicBlock* const head = emitter_.begin_if_tagged(
        llvm::SmallVector<Value*>(instruction.operand_values()), &instruction);
    llvm::PHINode* const merged = emitter_.merge(head, &instruction, boxed());
    for (llvm::Use* use : uses) use->set(merged);
  }

  /// A load or store that the engine is not told of.
  template <class Access> static Access* unreported(Access* access) {
    access->setNoSanitizeMetadata();
    return access;
  }

  // ---- Each kind of instruction

  void follow(Instruction& instruction) {
    if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
      return follow_update(*update);
    if (auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
      return follow_exchange(*exchange);
    const bool only_copies =
        llvm::isa<llvm::StoreInst, llvm::PHINode, llvm::SelectInst, llvm::ReturnInst,
                  llvm::FreezeInst, llvm::BitCastInst, llvm::IntToPtrInst, llvm::InsertValueInst,
                  llvm::InsertElementInst>(instruction);
    if (only_copies || subtracts_pointers(&instruction)) return;
    // A test for a box would read the count, and a periodic task would then have no end of states.
    if (instruction.getOpcode() == Instruction::Add &&
        llvm::any_of(instruction.operand_values(), loads_a_task_count))
      return;
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction)) return follow_call(*call);
    if (llvm::none_of(instruction.operand_values(),
                      [&](Value* it) { return emitter_.may_be_box(it); }))
      return follow_plain(instruction);
    if (auto* const operation = llvm::dyn_cast<llvm::BinaryOperator>(&instruction))
      return follow_arithmetic(*operation);
    if (auto* const choice = llvm::dyn_cast<llvm::SwitchInst>(&instruction))
      return follow_switch(*choice);
    if (auto* const test = llvm::dyn_cast<llvm::CmpInst>(&instruction);
        test != nullptr && follow_comparison(*test))
      return;
    if (llvm::isa<llvm::CastInst, llvm::UnaryOperator>(instruction) && format_of(&instruction))
      return follow_unary(instruction);
    if (llvm::isa<llvm::TruncInst>(instruction))
      return emitter_.require_number_at(instruction, instruction.getOperand(0), 0);
    for (Value* operand : instruction.operand_values())
      emitter_.require_number(instruction, operand);
  }

  void follow_plain(Instruction& instruction) {
    if (!llvm::isa<llvm::BinaryOperator, llvm::CastInst>(instruction) ||
        llvm::isa<llvm::PtrToIntInst>(instruction) ||
        instruction.getName().contains("extract.trunc"))
      return;
    instruction.dropPoisonGeneratingFlags();
    emitter_.continue_after(instruction);
    emitter_.note_plain(&instruction);
  }

  /// It must take or replace whole boxes. A wide one that has lost its low bits is still a box.
  void follow_packing(Instruction& instruction) {
    const auto* const amount =
        llvm::isa<llvm::BinaryOperator>(instruction) && format_of(&instruction)
            ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
            : nullptr;
    if (amount == nullptr) return;
    Value* const whole = instruction.getOperand(0);
    if (instruction.getOpcode() == Instruction::LShr && amount->getZExtValue() % 32 != 0)
      emitter_.require_number_at(instruction, whole, amount->getZExtValue());
    const unsigned top = amount->getBitWidth() - 32;
    const llvm::APInt kept = amount->getValue().extractBits(32, top);
    if (instruction.getOpcode() == Instruction::And && !kept.isZero() && !kept.isAllOnes())
      emitter_.require_number_at(instruction, whole, top);
  }

  void follow_unary(Instruction& instruction) {
    replace(instruction, [&] {
      Value* const operand = instruction.getOperand(0);
      Value* const zero = llvm::Constant::getNullValue(operand->getType());
      if (instruction.getOpcode() == Instruction::FNeg)
        return emitter_.calculate(Calculation::subtract, true, zero, operand, &instruction);
      return emitter_.calculate(Calculation::convert,
                                !llvm::isa<llvm::ZExtInst, llvm::UIToFPInst>(instruction), operand,
                                zero, &instruction);
    });
  }

  void follow_arithmetic(llvm::BinaryOperator& operation) {
    if (follow_accumulation(operation)) return;
    const auto [kind, is_signed] = calculation_and_sign(operation);
    replace(operation, [&] {
      return emitter_.calculate(kind, is_signed, operation.getOperand(0), operation.getOperand(1),
                                &operation);
    });
  }

  /// hook_accesses must still recognise `*p += x`, so the sum is put right after it was stored.
  bool follow_accumulation(llvm::BinaryOperator& sum) {
    auto* const store =
        sum.hasOneUse() ? llvm::dyn_cast<llvm::StoreInst>(sum.user_back()) : nullptr;
    if (sum.getOpcode() != Instruction::Add || store == nullptr || store->isAtomic()) return false;
    Value* const target = store->getPointerOperand();
    for (const unsigned side : {0U, 1U}) {
      const auto* const old = llvm::dyn_cast<llvm::LoadInst>(sum.getOperand(side));
      if (old == nullptr || old->getPointerOperand() != target) continue;
      Value* amount = sum.getOperand(1 - side);
      if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(amount);
          load != nullptr && !load->isAtomic()) {
        emitter_.continue_after(*load);
        amount = builder_.Insert(unreported(load->clone()));
        emitter_.add_candidate(amount);
      }
      correct_sum(*store, target, amount, Calculation::advance, sum.hasNoSignedWrap());
      sum.dropPoisonGeneratingFlags();
      return true;
    }
    return false;
  }

  /// `write` has just added the bits of `amount` to those at `target`, or subtracted them.
  void correct_sum(Instruction& write, Value* target, Value* amount, Calculation kind,
                   bool is_signed) {
    emitter_.continue_after(write);
    Value* const sum = unreported(builder_.CreateLoad(amount->getType(), target));
    // A frame leaves out what follows from another of its values, and only `old` shows the box.
    Value* const copy = unreported(builder_.CreateLoad(amount->getType(), target));
    Value* const old = kind == Calculation::subtract ? builder_.CreateAdd(copy, amount)
                                                     : builder_.CreateSub(copy, amount);
    emitter_.add_candidate(old);
    emitter_.begin_if_tagged({old, amount}, sum);
    llvm::StoreInst* const store =
        builder_.CreateStore(emitter_.calculate(kind, is_signed, old, amount, sum), target);
    if (write.isAtomic()) unreported(store); // which is still within the same step
  }

  void follow_update(llvm::AtomicRMWInst& update) {
    using llvm::AtomicRMWInst;
    const AtomicRMWInst::BinOp kind = update.getOperation();
    if (!format_of(&update) || kind == AtomicRMWInst::Xchg) return;
    if (kind == AtomicRMWInst::Add || kind == AtomicRMWInst::Sub)
      return correct_sum(update, update.getPointerOperand(), update.getValOperand(),
                         kind == AtomicRMWInst::Add ? Calculation::add : Calculation::subtract,
                         false);
    emitter_.require_number(update, update.getValOperand());
    Instruction& next = *update.getNextNode();
    emitter_.require_number(next, &update);
    builder_.SetInsertPoint(&next);
    emitter_.note_plain(
        unreported(builder_.CreateLoad(update.getType(), update.getPointerOperand())));
  }

  /// Two boxes may differ in their bits and still be equal. Then the exchange is tried again.
  void follow_exchange(llvm::AtomicCmpXchgInst& exchange) {
    Value* const expected = exchange.getCompareOperand();
    if (!format_of(expected)) return;
    llvm::BasicBlock* const before = exchange.getParent();
    llvm::BasicBlock* const loop = llvm::SplitBlock(before, &exchange);
    llvm::PHINode* const guess = llvm::PHINode::Create(expected->getType(), 2, "", loop->begin());
    exchange.setOperand(1, guess);
    emitter_.continue_after(exchange);
    Value* const old = builder_.CreateExtractValue(&exchange, 0);
    Value* const is_tagged = builder_.CreateOr(emitter_.has_tag(old), emitter_.has_tag(guess));
    emitter_.begin_if(builder_.CreateAnd(is_tagged, builder_.CreateICmpNE(old, guess)));
    llvm::BasicBlock* const slow = builder_.GetInsertBlock();
    Value* const is_equal =
        emitter_.calculate(Calculation::equal, true, old, guess, builder_.getFalse());
    llvm::ReplaceInstWithInst(slow->getTerminator(),
                              llvm::BranchInst::Create(loop, slow->getSingleSuccessor(), is_equal));
    guess->addIncoming(expected, before);
    guess->addIncoming(old, slow);
  }

  /// Every order is `less`, with the operands swapped or the answer negated.
  bool follow_comparison(llvm::CmpInst& test) {
    using llvm::CmpInst;
    const CmpInst::Predicate predicate =
        test.isFPPredicate() ? test.getOrderedPredicate() : test.getPredicate();
    if (predicate == CmpInst::FCMP_FALSE || predicate == CmpInst::FCMP_ORD) return false;
    const bool is_equality = CmpInst::isEquality(predicate);
    const bool negates = is_equality
                             ? predicate == CmpInst::ICMP_NE || predicate == CmpInst::FCMP_ONE
                             : CmpInst::isNonStrictPredicate(predicate);
    const bool swaps = llvm::is_contained({CmpInst::ICMP_SGT, CmpInst::ICMP_UGT, CmpInst::FCMP_OGT,
                                           CmpInst::ICMP_SLE, CmpInst::ICMP_ULE, CmpInst::FCMP_OLE},
                                          predicate);
    replace(test, [&] {
      Value* const answer = emitter_.calculate(
          is_equality ? Calculation::equal : Calculation::less, !test.isUnsigned(),
          test.getOperand(swaps ? 1 : 0), test.getOperand(swaps ? 0 : 1),
          builder_.CreateXor(&test, builder_.getInt1(negates)));
      return builder_.CreateXor(answer, builder_.getInt1(negates));
    });
    return true;
  }

  void follow_switch(llvm::SwitchInst& choice) {
    Value* const condition = choice.getCondition();
    builder_.SetInsertPoint(&choice);
    llvm::BasicBlock* const head = emitter_.begin_if_tagged(condition);
    Value* chosen = condition;
    for (const auto& one : choice.cases()) {
      Value* const label = one.getCaseValue();
      chosen = builder_.CreateSelect(emitter_.calculate(Calculation::equal, true, condition, label,
                                                        builder_.CreateICmpEQ(condition, label)),
                                     label, chosen);
    }
    choice.setCondition(emitter_.merge(head, condition, chosen));
  }

  /// Code that the pass does not see takes a box for a number, as does the printf family. That is
  /// harmless only if the text is dropped.
  void follow_call(llvm::CallBase& call) {
    const llvm::Function* const callee = call.getCalledFunction();
    const llvm::StringRef name = callee != nullptr ? callee->getName() : "";
    if (name.starts_with("ctlpool_sched_") || name.starts_with("ctlpool_time_") ||
        name.starts_with("ctlpool_address") || name == "model.printf" || name == "model.fprintf")
      return;
    if (call.doesNotAccessMemory() && llvm::isa<llvm::CallInst>(call) && format_of(&call) &&
        call.arg_size() == 1 && emitter_.may_be_box(call.getArgOperand(0))) // as most of <math.h>
      return replace(call, [&] {
        Value* const argument = call.getArgOperand(0);
        return emitter_.calculate(Calculation::other, true, argument, argument, &call);
      });
    const bool is_unseen = callee != nullptr && callee->isDeclaration();
    const bool prints = name.starts_with("_ZNSolsE") || name.starts_with("_ZNSo9_M_insertI");
    for (Value* argument :
         llvm::drop_begin(call.args(), is_unseen ? 0 : call.getFunctionType()->getNumParams()))
      emitter_.require_number(call, argument, prints ? call.getArgOperand(0) : nullptr);
    if (is_unseen) follow_answer(call, name);
  }

  /// A number from such code is no box.
  void follow_answer(llvm::CallBase& call, llvm::StringRef name) {
    if (name.starts_with("ctlpool_") && name != "ctlpool_random_number") return;
    const bool parses = name.starts_with("_ZNSirsER") || name.starts_with("_ZNSi10_M_extractI");
    const std::uint64_t size = parses ? std::max(call.getParamDereferenceableBytes(1),
                                                 call.getParamDereferenceableOrNullBytes(1))
                                      : 0;
    if (size == sizeof(std::uint32_t) || size == sizeof(std::uint64_t)) {
      emitter_.continue_after(call);
      emitter_.note_plain(
          unreported(builder_.CreateLoad(builder_.getIntNTy(8 * size), call.getArgOperand(1))));
    } else if (format_of(&call)) {
      emitter_.continue_after(call);
      emitter_.note_plain(&call);
    }
  }

  llvm::Function& function_;
  BoxEmitter emitter_;
  llvm::IRBuilder<>& builder_ = emitter_.builder();
};

} // namespace

void follow_times(llvm::Module& module) {
  const auto is_called = [&](llvm::StringRef name) {
    const llvm::Function* const function = module.getFunction(name);
    return function != nullptr && !function->use_empty();
  };
  if (!is_called("ctlpool_sched_read_clock") && !is_called("ctlpool_time_unknown")) return;
  declare_lookalike_constants(*module.getFunction("ctlpool_program_main"));
  llvm::SmallVector<llvm::Function*> functions(llvm::make_pointer_range(module));
  for (llvm::Function* function : functions) {
    if (function->isDeclaration()) continue;
    BoxFollower(*function).run();
    watch_bytes_of_boxes(*function);
  }
}

} // namespace ctlpool::pass
