#include "pass/null_uses.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/faults.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// It takes the pointer, whether null would be a fault, and a NullUse.
constexpr llvm::StringLiteral null_marker = "ctlpool_null_use";

enum class NullUse : std::uint8_t { method, reference, arithmetic };

llvm::StringRef describe_null_use(NullUse use) {
  switch (use) {
  case NullUse::method: return "a method is called on a null pointer";
  case NullUse::reference: return "a reference is made from a null pointer";
  default: return "an offset is added to a null pointer";
  }
}

bool is_never_null(const llvm::Value* pointer) {
  const llvm::Value* const object = llvm::getUnderlyingObject(pointer);
  return llvm::isa<llvm::AllocaInst, llvm::GlobalValue>(object) || is_a_member_marker(object);
}

/// Whether it is `this` or a reference parameter, which the caller has tested.
bool is_the_callers_object(const llvm::Value* pointer) {
  const auto* const load = llvm::dyn_cast<llvm::LoadInst>(pointer);
  return load != nullptr && llvm::isa<llvm::AllocaInst>(load->getPointerOperand()) &&
         llvm::all_of(load->getPointerOperand()->users(), [&](const llvm::User* user) {
           if (llvm::isa<llvm::LoadInst>(user)) return true;
           const auto* const parameter = llvm::dyn_cast<llvm::Argument>(user->getOperand(0));
           return llvm::isa<llvm::StoreInst>(user) && parameter != nullptr &&
                  !parameter->hasByValAttr() &&
                  parameter->getDereferenceableBytes() +
                          parameter->getDereferenceableOrNullBytes() >
                      0;
         });
}

/// `index` makes it a fault only if that is not 0.
void mark_null_use(llvm::Instruction& user, llvm::Value* address, NullUse use,
                   llvm::Value* index = nullptr) {
  llvm::Value* const pointer = llvm::getUnderlyingObject(address);
  if (is_never_null(pointer) || is_the_callers_object(pointer)) return;
  CheckBuilder builder(&user);
  builder
      .check(null_marker,
             {pointer, index != nullptr ? builder.CreateIsNotNull(index) : builder.getTrue(),
              builder.number(use)})
      ->addFnAttr(llvm::Attribute::get(user.getContext(), "call-inline-cost", "0"));
}

llvm::SmallVector<llvm::CallInst*> null_markers_in(llvm::Function& function) {
  llvm::SmallVector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  llvm::erase_if(calls, [](const llvm::CallInst* call) {
    return call->getCalledOperand()->getName() != null_marker;
  });
  return calls;
}

} // namespace

void mark_null_uses(llvm::Function& function) {
  for (llvm::GetElementPtrInst* step : all_of_kind<llvm::GetElementPtrInst>(function)) {
    if (step->hasAllZeroIndices() || is_accessed(step)) continue;
    mark_null_use(*step, step, NullUse::arithmetic, step->getOperand(step->getNumOperands() - 1));
  }
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    for (unsigned index = 0; index < call->arg_size(); ++index) {
      // Under -fno-delete-null-pointer-checks, clang gives the first attribute to `this` alone.
      if (call->getParamDereferenceableOrNullBytes(index) > 0)
        mark_null_use(*call, call->getArgOperand(index), NullUse::method);
      else if (call->getParamDereferenceableBytes(index) > 0)
        mark_null_use(*call, call->getArgOperand(index), NullUse::reference);
    }
  }
}

void unmark_non_null_uses(llvm::Function& function) {
  for (llvm::CallInst* marker : null_markers_in(function)) {
    if (is_never_null(marker->getArgOperand(0))) marker->eraseFromParent();
  }
}

void check_null_uses(llvm::Function& function) {
  unmark_non_null_uses(function);
  for (llvm::CallInst* marker : null_markers_in(function)) {
    CheckBuilder builder(marker);
    fail_if(
        builder.CreateAnd(builder.CreateIsNull(marker->getArgOperand(0)), marker->getArgOperand(1)),
        *marker,
        describe_null_use(static_cast<NullUse>(
            llvm::cast<llvm::ConstantInt>(marker->getArgOperand(2))->getZExtValue())));
    marker->eraseFromParent();
  }
}

} // namespace ctlpool::pass
