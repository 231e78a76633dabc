#include "pass/result_uses.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Whether the two addresses are spelt alike.
bool is_same_place(const Value* one, const Value* other) { // NOLINT(misc-no-recursion)
  if (one == other) return true;
  const auto* const left = llvm::dyn_cast<llvm::User>(one);
  const auto* const right = llvm::dyn_cast<llvm::User>(other);
  if (left == nullptr || right == nullptr ||
      !llvm::isa<llvm::LoadInst, llvm::GEPOperator, llvm::CastInst>(left) ||
      llvm::Operator::getOpcode(left) != llvm::Operator::getOpcode(right) ||
      left->getNumOperands() != right->getNumOperands())
    return false;
  for (unsigned index = 0; index < left->getNumOperands(); ++index) {
    if (!is_same_place(left->getOperand(index), right->getOperand(index))) return false;
  }
  return true;
}

bool calls_the_library(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  return callee != nullptr &&
         support::origin_in_program(file_of(*callee)) == support::Origin::standard_library;
}

/// As `return 1` does in main(), whose first variable is its result.
bool sets_a_failing_status(const Instruction& instruction) {
  const auto* const store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
  const auto* const status =
      store != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(store->getValueOperand()) : nullptr;
  const llvm::Function& function = *instruction.getFunction();
  return status != nullptr && !status->isZero() && function.getName() == users_main &&
         store->getPointerOperand() == &function.getEntryBlock().front();
}

class ResultFollower {
public:
  explicit ResultFollower(llvm::CallBase& call) : call_(call) {
    // A class such as optional or unique_ptr comes back in memory.
    add(call.hasStructRetAttr() ? call.getArgOperand(0) : &call);
    while (!queue_.empty()) {
      for (const llvm::Use& use : queue_.pop_back_val()->uses()) follow(use);
    }
  }

  [[nodiscard]] ResultUses uses() const {
    ResultUses uses;
    bool is_alone = true;
    llvm::SmallPtrSet<const llvm::BasicBlock*, 16> seen;
    for (llvm::SmallVector<const Instruction*> places{&call_}; !places.empty();) {
      const Instruction* place = places.pop_back_val();
      for (; !place->isTerminator() && !reaching_.contains(place);) place = place->getNextNode();
      if (reaching_.contains(place) && place != &call_) return {};
      if (!endings_.contains(place)) {
        for (const llvm::BasicBlock* next : llvm::successors(place)) {
          if (!next->isLandingPad() && seen.insert(next).second) places.push_back(&next->front());
        }
      } else if (llvm::isa<llvm::ReturnInst>(place)) {
        uses.is_returned = true;
      } else if (llvm::any_of(llvm::successors(place), leads_straight_to_a_stop)) {
        is_alone = false;
      } else {
        uses.is_tested = true;
        is_alone &= llvm::none_of(llvm::successors(place), [](const llvm::BasicBlock* next) {
          return llvm::isa<llvm::PHINode>(next->front());
        });
      }
    }
    uses.is_tested_alone = uses.is_tested && is_alone;
    return uses;
  }

private:
  void add(const Value* value) {
    if (!llvm::isa<llvm::Constant>(value) && values_.insert(value).second) queue_.push_back(value);
  }

  void follow(const llvm::Use& use) {
    const auto* const user = llvm::cast<Instruction>(use.getUser());
    if (user == &call_) return;
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    if (llvm::isa<llvm::BranchInst, llvm::SwitchInst, llvm::ReturnInst>(user)) {
      endings_.insert(user);
    } else if (llvm::isa<llvm::StoreInst>(user) && use.getOperandNo() == 0) {
      add_reads_of(user->getOperand(1));
    } else if (llvm::isa<llvm::AllocaInst>(use)) { // an object that holds the result
      if (call != nullptr && user->getType()->isIntegerTy(1)) add(call);
    } else if (call != nullptr && !llvm::isa<llvm::MemIntrinsic>(call)) {
      follow_into(*call);
    } else if (llvm::isa<llvm::ICmpInst>(user)) {
      if (!use->getType()->isPointerTy() ||
          llvm::any_of(user->operand_values(), llvm::IsaPred<llvm::ConstantPointerNull>))
        add(user);
    } else if (llvm::isa<llvm::CastInst, llvm::BinaryOperator, llvm::PHINode, llvm::SelectInst>(
                   user)) {
      add(user);
    } else if (use->getType()->isPointerTy()) {
      reaching_.insert(user);
    }
  }

  void follow_into(const llvm::CallBase& call) {
    const llvm::StringRef name = call.getCalledOperand()->getName();
    if (name.starts_with("llvm.expect")) add(&call);
    else if (calls_the_library(call) && llvm::isa<llvm::AllocaInst>(call.getArgOperand(0)))
      add(call.getArgOperand(0)); // as a smart pointer takes it
    else if (name != "model.free" && call_.getType()->isPointerTy()) reaching_.insert(&call);
  }

  void add_reads_of(const Value* place) {
    for (const llvm::LoadInst* load : all_of_kind<llvm::LoadInst>(*call_.getFunction())) {
      if (is_same_place(load->getPointerOperand(), place)) add(load);
    }
  }

  llvm::CallBase& call_;
  llvm::SmallPtrSet<const Value*, 16> values_; // the result, its copies, and tests of them
  llvm::SmallVector<const Value*> queue_;
  llvm::SmallPtrSet<const Instruction*, 8> endings_;  // the branches on it, and its returns
  llvm::SmallPtrSet<const Instruction*, 8> reaching_; // what may follow it as a pointer
};

} // namespace

ResultUses uses_of_result(llvm::CallBase& call) { return ResultFollower(call).uses(); }

bool leads_straight_to_a_stop(const llvm::BasicBlock* block) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 8> seen;
  while (block != nullptr && seen.insert(block).second) {
    for (const Instruction& instruction : *block) {
      if (sets_a_failing_status(instruction)) return true;
      const auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->doesNotReturn()) continue;
      const llvm::StringRef name = call->getCalledOperand()->getName();
      return !name.contains("throw") && !name.ends_with("thread_exit") &&
             !name.ends_with("thrd_exit");
    }
    const auto* const invoke = llvm::dyn_cast<llvm::InvokeInst>(block->getTerminator());
    block = invoke != nullptr ? invoke->getNormalDest() : block->getSingleSuccessor();
  }
  return false;
}

} // namespace ctlpool::pass
