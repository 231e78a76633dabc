#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

constexpr std::uint64_t default_alignment = 16;

/// Every form of the global operator new and operator delete, by the start of its mangled name.
bool is_new(llvm::StringRef name) { return name.starts_with("_Znwm") || name.starts_with("_Znam"); }
bool is_delete(llvm::StringRef name) {
  return name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv");
}

void redirect_allocation(llvm::CallBase* call) {
  const llvm::Function* const callee = call->getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration()) return;
  const llvm::StringRef name = callee->getName();
  if (!is_new(name) && !is_delete(name)) return;
  if (auto* const invoke = llvm::dyn_cast<llvm::InvokeInst>(call))
    call = llvm::changeToCall(invoke);

  llvm::IRBuilder<> builder(call);
  llvm::Module& module = *call->getModule();
  llvm::Type* const size = builder.getInt64Ty();
  if (is_new(name)) {
    llvm::Value* const alignment =
        name.contains("align_val_t") ? call->getArgOperand(1) : builder.getInt64(default_alignment);
    call->replaceAllUsesWith(
        builder.CreateCall(hook(module, "ctlpool_allocate", builder.getPtrTy(), {size, size}),
                           {call->getArgOperand(0), alignment}));
  } else {
    builder.CreateCall(hook(module, "ctlpool_free", builder.getVoidTy(), {builder.getPtrTy()}),
                       {call->getArgOperand(0)});
  }
  call->eraseFromParent();
}

/// The library skips atomic reference counting while it believes that there is only one thread.
void deny_being_single_threaded(llvm::LoadInst& load) {
  if (load.getPointerOperand()->getName() != "__libc_single_threaded") return;
  load.replaceAllUsesWith(llvm::Constant::getNullValue(load.getType()));
  load.eraseFromParent();
}

void define_operands(llvm::Instruction& instruction) {
  for (llvm::Use& operand : instruction.operands()) {
    if (llvm::isa<llvm::UndefValue>(operand))
      operand.set(llvm::Constant::getNullValue(operand->getType()));
  }
}

void zero_when_created(llvm::AllocaInst& object) {
  if (!object.isStaticAlloca()) {
    refuse(object, "an array of variable length, or alloca()");
    return;
  }
  llvm::SmallVector<llvm::Instruction*> starts =
      markers_of(object, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&object);
  for (llvm::Instruction* start : starts) zero_after(*start, object);
}

} // namespace

void zero_after(llvm::Instruction& place, llvm::AllocaInst& object) {
  const llvm::DataLayout& layout = object.getModule()->getDataLayout();
  llvm::IRBuilder<> builder(place.getNextNode());
  builder
      .CreateMemSet(&object, builder.getInt8(0), object.getAllocationSize(layout)->getFixedValue(),
                    object.getAlign())
      ->setNoSanitizeMetadata();
}

void normalise(llvm::Function& function) {
  llvm::SmallVector<llvm::Instruction*> original;
  for (llvm::Instruction& instruction : llvm::instructions(function))
    original.push_back(&instruction);
  for (llvm::Instruction* instruction : original) {
    define_operands(*instruction);
    if (auto* const call = llvm::dyn_cast<llvm::CallBase>(instruction)) redirect_allocation(call);
    else if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(instruction))
      deny_being_single_threaded(*load);
    else if (auto* const object = llvm::dyn_cast<llvm::AllocaInst>(instruction))
      zero_when_created(*object);
  }
  llvm::removeUnreachableBlocks(function);
}

} // namespace ctlpool::pass
