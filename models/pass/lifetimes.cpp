#include "pass/lifetimes.hpp"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "pass/check_builder.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// LLVM itself has to place the promise and the result of the call.
bool is_placed_by_llvm(llvm::AllocaInst& local) {
  return local.hasMetadata(llvm::LLVMContext::MD_coro_outside_frame) ||
         llvm::any_of(all_of_kind<llvm::IntrinsicInst>(*local.getFunction()),
                      [&](const llvm::IntrinsicInst* call) {
                        return call->getIntrinsicID() == llvm::Intrinsic::coro_id &&
                               call->getArgOperand(1)->stripPointerCasts() == &local;
                      });
}

void move_out_of_the_frame(llvm::AllocaInst& local) {
  llvm::IRBuilder<> builder(&local);
  llvm::AllocaInst* const block = builder.CreateAlloca(builder.getPtrTy());
  for (llvm::Use& use : llvm::make_early_inc_range(local.uses())) {
    auto* const marker = llvm::dyn_cast<llvm::LifetimeIntrinsic>(use.getUser());
    builder.SetInsertPoint(place_of(use));
    if (marker == nullptr) {
      use.set(builder.CreateLoad(builder.getPtrTy(), block));
      continue;
    }
    if (marker->getIntrinsicID() == llvm::Intrinsic::lifetime_end)
      emit(builder, "ctlpool_end_local", {builder.CreateLoad(builder.getPtrTy(), block)});
    else
      builder.CreateStore(emit(builder, "ctlpool_begin_coroutine_local",
                               {builder.getInt64(*local.getAllocationSize(local.getDataLayout())),
                                builder.getInt64(local.getAlign().value())},
                               builder.getPtrTy()),
                          block);
    marker->eraseFromParent();
  }
  local.eraseFromParent();
}

} // namespace

void move_coroutine_locals(llvm::Function& function) {
  if (!function.isPresplitCoroutine()) return;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (local->isStaticAlloca() && !llvm::isAllocaPromotable(local) && !is_placed_by_llvm(*local) &&
        !markers_of(*local, llvm::Intrinsic::lifetime_start).empty())
      move_out_of_the_frame(*local);
  }
}

void mark_end_of_object(llvm::Function& function) {
  const llvm::DISubprogram* const source = function.getSubprogram();
  // The others are the deleting destructor and the thunks, which call one of these.
  if (source == nullptr || !source->getName().starts_with("~") ||
      !(function.getName().ends_with("D1Ev") || function.getName().ends_with("D2Ev")) ||
      is_library_file(file_of(function)))
    return;
  // This leaves out the padding at the end, where a neighbour may lie. An empty class has one byte,
  // which is not its own either.
  const llvm::AttributeSet self = function.getAttributes().getParamAttrs(0);
  const std::uint64_t size =
      std::max(self.getDereferenceableBytes(), self.getDereferenceableOrNullBytes());
  if (size <= 1) return;
  for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function)) {
    CheckBuilder builder(exit);
    builder.check(end_object, {function.getArg(0), builder.getInt64(size)});
  }
}

} // namespace ctlpool::pass
