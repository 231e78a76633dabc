#include "pass/member_reach.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/initial_bounds.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Whether more than bytes are reached through the address, as in a buffer that holds an object.
bool leads_to_an_object(const Value* address) { // NOLINT(misc-no-recursion): along the steps
  return llvm::any_of(address->users(), [&](const llvm::User* user) {
    if (const auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(user))
      return step->getSourceElementType()->isStructTy() || leads_to_an_object(step);
    return llvm::getLoadStorePointerOperand(user) == address &&
           !llvm::getLoadStoreType(const_cast<llvm::User*>(user))->isIntegerTy();
  });
}

/// Every load of a pointer pays once bounds go through memory. A scalar of the executor's is not
/// worth that, and nor is a buffer that holds an object, whose constructor has been checked.
bool is_followed_through_memory(const llvm::CallInst& marker) {
  const auto* const known = llvm::dyn_cast<llvm::ConstantInt>(marker.getArgOperand(1));
  if (known == nullptr) return true; // that of a string, or a row of variable length
  const std::uint64_t extent = known->getZExtValue();
  if ((extent & engine::cached::bytes_may_pass) == 0)
    return (extent & engine::cached::holds_bytes) == 0 || !leads_to_an_object(&marker);
  const llvm::StringRef file = marker.getDebugLoc() ? marker.getDebugLoc()->getFilename() : "";
  return is_the_programs_own(file) && is_under_test(file, *marker.getModule());
}

} // namespace

MemberReach::MemberReach(llvm::Module& module) {
  llvm::SmallVector<const Value*> others;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && function.hasAddressTaken()) targets_.push_back(&function);
    for (Instruction& instruction : llvm::instructions(function)) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call != nullptr && call->isIndirectCall()) indirect_calls_.push_back(call);
      if (llvm::isa<llvm::LoadInst>(instruction) && instruction.getType()->isPointerTy() &&
          !instruction.isAtomic())
        loads_.push_back(&instruction);
      if (!is_a_member_marker(&instruction)) continue;
      (is_followed_through_memory(llvm::cast<llvm::CallInst>(instruction)) ? queue_ : others)
          .push_back(call);
    }
  }
  if (llvm::any_of(module.globals(), has_pointers_with_bounds))
    queue_.append(std::exchange(loads_, {}));
  spread(true);
  queue_ = others;
  spread(false);
}

llvm::SmallVector<llvm::CallBase*> MemberReach::calls_of(llvm::Function& function) const {
  llvm::SmallVector<llvm::CallBase*> calls;
  for (llvm::User* user : function.users()) {
    auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    if (call != nullptr && call->getCalledFunction() == &function) calls.push_back(call);
  }
  for (llvm::CallBase* call : indirect_calls_) {
    if (call->getFunctionType() == function.getFunctionType() &&
        llvm::is_contained(targets_, &function))
      calls.push_back(call);
  }
  return calls;
}

llvm::SmallVector<llvm::Function*> MemberReach::callees_of(const llvm::CallBase& call) const {
  if (!call.isIndirectCall()) {
    llvm::Function* const callee = call.getCalledFunction();
    if (callee == nullptr || callee->isDeclaration()) return {};
    return {callee};
  }
  return llvm::to_vector(llvm::make_filter_range(targets_, [&](const llvm::Function* target) {
    return target->getFunctionType() == call.getFunctionType();
  }));
}

void MemberReach::spread(bool enters_memory) {
  while (!queue_.empty()) {
    const Value* const value = queue_.pop_back_val();
    if (!reached_.insert(value).second) continue;
    if (const auto* const function = llvm::dyn_cast<llvm::Function>(value)) {
      llvm::append_range(queue_, calls_of(const_cast<llvm::Function&>(*function)));
      continue;
    }
    for (const llvm::Use& use : value->uses()) {
      if (!llvm::isa<llvm::StoreInst>(use.getUser())) follow(use);
      else if (enters_memory && use.getOperandNo() == 0) queue_.append(std::exchange(loads_, {}));
    }
  }
}

void MemberReach::follow(const llvm::Use& use) {
  const auto* const user = llvm::cast<Instruction>(use.getUser());
  if (llvm::isa<llvm::GetElementPtrInst, llvm::PHINode, llvm::SelectInst, llvm::InsertValueInst,
                llvm::ExtractValueInst>(user)) {
    if (!user->getType()->isIntegerTy()) queue_.push_back(user);
  } else if (llvm::isa<llvm::ReturnInst>(user)) {
    queue_.push_back(user->getFunction());
  } else if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
             call != nullptr && call->isArgOperand(&use) &&
             use.getOperandNo() < engine::cached::first_result_slot) {
    for (const llvm::Function* callee : callees_of(*call)) {
      if (use.getOperandNo() < callee->arg_size())
        queue_.push_back(callee->getArg(use.getOperandNo()));
    }
  }
}

} // namespace ctlpool::pass
