#include "pass/time.hpp"

#include "pass/program.hpp"

namespace ctlpool::pass {

void spare_clock_reads(llvm::Function& function) {
  if (!is_library_file(file_of(function))) return;
  const llvm::StringRef name = function.getSubprogram()->getName().split('<').first;
  if (!name.ends_with("_for") && name != "__wait_until_impl") return;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    const llvm::Function* const callee = call->getCalledFunction();
    if (callee == nullptr || !callee->isDeclaration() ||
        !callee->getName().ends_with("clock3nowEv"))
      continue;
    call->setCalledFunction(function.getParent()->getOrInsertFunction(
        name.ends_with("_for") ? "ctlpool_start_of_wait" : "ctlpool_end_of_wait",
        callee->getFunctionType()));
  }
}

} // namespace ctlpool::pass
