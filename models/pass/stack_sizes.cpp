#include "pass/stack_sizes.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {

void check_stack_sizes(llvm::Module& module) {
  constexpr std::uint64_t small_variable = 256; // which the next call will count
  if (module.getFunction("pthread_attr_setstacksize") == nullptr) return;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || is_library_file(file_of(function))) continue;
    llvm::SmallVector<llvm::Instruction*> places{
        &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca()};
    for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
      if (!local->isStaticAlloca()) {
        places.push_back(local->getNextNode());
      } else if (*local->getAllocationSize(module.getDataLayout()) > small_variable) {
        for (llvm::Instruction* start : markers_of(*local, llvm::Intrinsic::lifetime_start))
          places.push_back(start->getNextNode());
      }
    }
    for (llvm::Instruction* place : places) {
      CheckBuilder builder(place);
      if (!place->getDebugLoc()) builder.SetCurrentDebugLocation(start_of(function));
      builder.check("ctlpool_check_stack", {});
    }
  }
}

} // namespace ctlpool::pass
