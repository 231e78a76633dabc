#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include "pass/stages.hpp"

namespace ctlpool::pass {

bool calls_opaque_code(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || callee->isIntrinsic()) return false;
  const llvm::StringRef name = callee->getName();
  return !name.starts_with("ctlpool_") && !name.starts_with("_ZN7ctlpool") &&
         !name.starts_with("_ZNK7ctlpool");
}

llvm::FunctionCallee hook(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::FunctionCallee callee =
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, false));
  llvm::cast<llvm::Function>(callee.getCallee())->setDoesNotThrow();
  return callee;
}

void refuse(const llvm::Instruction& instruction, const llvm::Twine& what) {
  instruction.getContext().diagnose(llvm::DiagnosticInfoUnsupported(
      *instruction.getFunction(), "the checker cannot model " + what, instruction.getDebugLoc()));
}

namespace {

struct Instrument : llvm::PassInfoMixin<Instrument> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*cache*/) {
    for (llvm::Function& function : module) {
      if (function.isDeclaration()) continue;
      normalise(function);
      lower_exceptions(function);
      hook_accesses(function);
    }
    record_frames(module);
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; } // NOLINT(readability-identifier-naming): LLVM's name
};

// The pass runs last, so it sees what the optimiser left alive and nothing undoes its work.
void register_with(llvm::PassBuilder& builder) {
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(Instrument());
      });
}

} // namespace
} // namespace ctlpool::pass

// NOLINTNEXTLINE(readability-identifier-naming): the name that clang looks for
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ctlpool", "1", ctlpool::pass::register_with};
}
