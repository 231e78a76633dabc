#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/IPO/Inliner.h>

#include "pass/addresses.hpp"
#include "pass/assembly.hpp"
#include "pass/bounded_spins.hpp"
#include "pass/debugger.hpp"
#include "pass/definedness.hpp"
#include "pass/faults.hpp"
#include "pass/model_state.hpp"
#include "pass/notes.hpp"
#include "pass/object_names.hpp"
#include "pass/objects.hpp"
#include "pass/program.hpp"
#include "pass/rewrites.hpp"
#include "pass/stages.hpp"
#include "pass/time.hpp"
#include "pass/unknown_code.hpp"
#include "pass/variadic_calls.hpp"

namespace ctlpool::pass {

namespace {

llvm::cl::opt<bool>
    names_only("ctlpool-names-only",
               llvm::cl::desc("Only name objects for traces: the engine is another"));

struct Stage : llvm::PassInfoMixin<Stage> {
  explicit Stage(void (*change)(llvm::Module&)) : change(change) {}

  llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*cache*/) const {
    change(module);
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; } // NOLINT(readability-identifier-naming): LLVM's name

  void (*change)(llvm::Module&);
};

constexpr int inlining_threshold = 400;

template <class Passes>
void add(llvm::PassBuilder& builder, Passes& passes, const std::string& pipeline) {
  llvm::cantFail(builder.parsePassPipeline(passes, pipeline));
}

/// Only optimisations that keep every access to shared memory where it is. The usual ones assume
/// that there is no race, leak or use after free, and so remove some.
void add_simplification(llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
  // Code that is moved out of its branch would be checked where the program does not run it.
  const std::string tidy = "simplifycfg<no-speculate-blocks>";
  add(builder, passes, "globaldce");
  passes.addPass(Stage(expose_faults));
  passes.addPass(Stage(trust_the_checker));
  passes.addPass(Stage(pass_copies_of_exception_pointers));
  add(builder, passes, "coro-early,function(lower-expect,ctlpool-promote),always-inline");
  // A destructor that is not inlined keeps its variable in memory, even if it seldom runs.
  llvm::InlineParams inlining = llvm::getInlineParams(inlining_threshold);
  inlining.ColdCallSiteThreshold = inlining_threshold;
  llvm::ModuleInlinerWrapperPass inliner(inlining, /*MandatoryFirst=*/false);
  add(builder, inliner.getPM(),
      "function(ctlpool-promote,early-cse,instsimplify," + tidy + "),coro-split");
  passes.addPass(std::move(inliner));
  // Without threading, the values that outlive one way out of a scope would outlive them all.
  add(builder, passes,
      "coro-cleanup,function(lower-constant-intrinsics,jump-threading,ctlpool-promote,sccp,"
      "early-cse,adce," +
          tidy + "),globaldce");
  passes.addPass(Stage(ask_for_variadic_bounds));
  passes.addPass(Stage(check_pointer_arithmetic));
  passes.addPass(Stage(move_locals));
  passes.addPass(Stage(pass_variadic_bounds));
}

void add_checks_of_values(llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
  passes.addPass(Stage(track_definedness));
  passes.addPass(Stage(zero_uninitialised));
  add(builder, passes,
      "function(sccp,early-cse,instsimplify,adce)"); // most shadows are never tested
  passes.addPass(Stage(watch_addresses));
}

void add_program_stages(llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
  passes.addPass(Stage(take_notes));
  passes.addPass(Stage(name_objects_of_program));
  passes.addPass(Stage(link_runtime));
  add_simplification(builder, passes);
  passes.addPass(Stage(translate_fences));
  passes.addPass(Stage(stop_at_unknown_code));
  passes.addPass(Stage(shorten_bounded_spins));
  add_checks_of_values(builder, passes);
  passes.addPass(Stage(follow_times));
  passes.addPass(Stage(instrument_program));
  passes.addPass(Stage(copy_variables_to_the_stack));
}

void add_model_stages(llvm::PassBuilder& builder, llvm::ModulePassManager& passes) {
  passes.addPass(Stage(link_stateless_runtime));
  add_simplification(builder, passes);
  add_checks_of_values(builder, passes);
  passes.addPass(Stage(instrument_model));
}

/// A scenario's model is one file, so clang itself runs its stages. They take the place of clang's
/// own optimisations, which are skipped.
void register_with_clang(llvm::PassBuilder& builder) {
  static bool is_skipping = false;
  builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
      [](llvm::StringRef /*pass*/, const llvm::Any& /*unit*/) { return !is_skipping; });
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(Stage(take_notes));
        if (names_only) passes.addPass(Stage(erase_notes));
        passes.addPass(Stage(name_objects_of_model));
        passes.addPass(Stage([](llvm::Module& /*module*/) { is_skipping = !names_only; }));
      });
  builder.registerOptimizerLastEPCallback(
      [&builder](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(Stage([](llvm::Module& /*module*/) { is_skipping = false; }));
        if (!names_only) add_model_stages(builder, passes);
      });
}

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
  register_with_clang(builder);
}

} // namespace
} // namespace ctlpool::pass

// NOLINTNEXTLINE(readability-identifier-naming): the name that clang looks for
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ctlpool", "1", ctlpool::pass::register_with};
}
