#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/Local.h>

#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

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
  if (!object.isStaticAlloca()) return refuse(object, "alloca() in a loop");
  if (*object.getAllocationSize(object.getDataLayout()) > largest_local_variable)
    return refuse(object, "a local variable of more than 256 KiB");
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
    if (auto* const load = llvm::dyn_cast<llvm::LoadInst>(instruction))
      deny_being_single_threaded(*load);
    else if (auto* const object = llvm::dyn_cast<llvm::AllocaInst>(instruction))
      zero_when_created(*object);
  }
  llvm::removeUnreachableBlocks(function);
}

} // namespace ctlpool::pass
