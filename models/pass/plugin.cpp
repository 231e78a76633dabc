#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/CommandLine.h>

#include "pass/addresses.hpp"
#include "pass/definedness.hpp"
#include "pass/faults.hpp"
#include "pass/model_state.hpp"
#include "pass/object_names.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"
#include "pass/time.hpp"

namespace ctlpool::pass {

bool calls_opaque_code(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || callee->isIntrinsic()) return false;
  if (callee->hasFnAttribute(accesses_are_reported)) return false;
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

llvm::CallInst* emit(llvm::IRBuilder<>& builder, llvm::StringRef name,
                     llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return builder.CreateCall(hook(*builder.GetInsertBlock()->getModule(), name,
                                 result != nullptr ? result : builder.getVoidTy(), types),
                            arguments);
}

llvm::SmallVector<llvm::Instruction*> markers_of(llvm::AllocaInst& local,
                                                 llvm::Intrinsic::ID kind) {
  llvm::SmallVector<llvm::Instruction*> markers;
  for (llvm::User* user : local.users()) {
    auto* const marker = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    if (marker != nullptr && marker->getIntrinsicID() == kind) markers.push_back(marker);
  }
  return markers;
}

void refuse(const llvm::Instruction& instruction, const llvm::Twine& what) {
  instruction.getContext().diagnose(llvm::DiagnosticInfoUnsupported(
      *instruction.getFunction(), "the checker cannot model " + what, instruction.getDebugLoc()));
}

namespace {

llvm::cl::opt<bool>
    names_only("ctlpool-names-only",
               llvm::cl::desc("Only name objects for traces: the engine is another"));

struct Instrument : llvm::PassInfoMixin<Instrument> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*cache*/) {
    adopt_globals(module);
    stop_at_the_unknown(module);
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

struct Stage : llvm::PassInfoMixin<Stage> {
  explicit Stage(void (*change)(llvm::Module&)) : change(change) {}

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*cache*/) const {
    change(module);
    return llvm::PreservedAnalyses::none();
  }

  void (*change)(llvm::Module&);
};

/// A whole program gets only optimisations that keep every access to shared memory where it is.
/// The usual ones assume that there is no race, leak or use after free, and so remove some.
void add_program_stages(llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
  passes.addPass(Stage(name_objects_of_program));
  passes.addPass(Stage(link_runtime));
  const auto add = [&](const std::string& pipeline) {
    llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
  };
  // Code that is moved out of its branch would be checked where the program does not run it.
  const std::string tidy = "simplifycfg<no-speculate-blocks>";
  add("globaldce");
  passes.addPass(Stage(expose_faults));
  passes.addPass(Stage(trust_the_runtime));
  add("coro-early,function(lower-expect,ctlpool-promote),always-inline");
  add("cgscc(inline,function(ctlpool-promote,early-cse,instsimplify," + tidy + "),coro-split)");
  add("coro-cleanup,function(lower-constant-intrinsics,ctlpool-promote,sccp,early-cse,adce," +
      tidy + "),globaldce");
  passes.addPass(Stage(check_pointer_arithmetic));
  passes.addPass(Stage(move_locals));
  passes.addPass(Stage(refuse_the_unknown));
  passes.addPass(Stage(track_definedness));
  passes.addPass(Stage(zero_uninitialised));
  add("function(instsimplify,adce)"); // most shadows are never tested
  passes.addPass(Stage(watch_addresses));
  passes.addPass(Stage(follow_times));
  passes.addPass(Stage(instrument_program));
}

// The pass runs last, so it sees what the optimiser left alive and nothing undoes its work.
void register_with(llvm::PassBuilder& builder) {
  builder.registerPipelineParsingCallback(
      [&builder](llvm::StringRef name, llvm::ModulePassManager& passes, auto /*inner*/) {
        if (name == "ctlpool-program") add_program_stages(builder, passes);
        return name == "ctlpool-program";
      });
  builder.registerPipelineParsingCallback(
      [](llvm::StringRef name, llvm::FunctionPassManager& passes, auto /*inner*/) {
        if (name == "ctlpool-promote") passes.addPass(PromoteLocals());
        return name == "ctlpool-promote";
      });
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(Stage(name_objects_of_model));
      });
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        if (!names_only) passes.addPass(Instrument());
      });
}

} // namespace
} // namespace ctlpool::pass

// NOLINTNEXTLINE(readability-identifier-naming): the name that clang looks for
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ctlpool", "1", ctlpool::pass::register_with};
}
