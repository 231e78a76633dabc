// Puts a probe on each line and on both outcomes of each condition of the executor, before any
// optimisation. Clang's own coverage cannot serve here. It derives most counts by subtraction,
// which assumes that code is entered as often as it is left, and the cached search resumes in the
// middle of a function many times over.

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "coverage/probes.hpp"

namespace ctlpool::coverage {
namespace {

/// The header's name below executor/include, or nothing for other code.
llvm::StringRef header_of(const llvm::DebugLoc& place) {
  if (!place || place.getLine() == 0) return {};
  return place->getFilename().split("executor/include/").second;
}

/// Clang also branches on its own flags for clean-ups, and on the type of an exception.
bool is_in_the_source(const llvm::Value& condition) {
  if (llvm::isa<llvm::Constant>(condition) || llvm::isa<llvm::LoadInst>(condition)) return false;
  if (const auto* const comparison = llvm::dyn_cast<llvm::ICmpInst>(&condition)) {
    const auto* const call = llvm::dyn_cast<llvm::IntrinsicInst>(comparison->getOperand(1));
    return call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::eh_typeid_for;
  }
  return true;
}

class Prober {
public:
  void survey(llvm::Function& function) {
    ranks_.clear();
    for (llvm::BasicBlock& block : function) {
      unsigned line = 0;
      for (llvm::Instruction& instruction : block) {
        survey_conditions(instruction);
        const llvm::DebugLoc& place = instruction.getDebugLoc();
        const bool can_follow_probe =
            !llvm::isa<llvm::PHINode>(instruction) && !instruction.isEHPad();
        if (!can_follow_probe || header_of(place).empty() || place.getLine() == line) continue;
        line = place.getLine();
        probes_.push_back({&instruction, nullptr, describe(place, 0, "line")});
      }
    }
  }

  void insert(llvm::Module& module) const {
    llvm::IRBuilder<> builder(module.getContext());
    llvm::GlobalVariable* const flags =
        define(module, flags_symbol,
               llvm::ConstantAggregateZero::get(
                   llvm::ArrayType::get(builder.getInt8Ty(), llvm::alignTo(count_, page_size))));
    flags->setAlignment(llvm::Align(page_size));
    define(module, probes_symbol, llvm::ConstantDataArray::getString(module.getContext(), table_));
    for (const Probe& probe : probes_) {
      builder.SetInsertPoint(probe.before);
      llvm::Value* index = builder.getInt64(probe.flag);
      if (probe.condition != nullptr)
        index = builder.CreateAdd(index, builder.CreateZExt(probe.condition, builder.getInt64Ty()));
      builder
          .CreateStore(builder.getInt8(1), builder.CreateGEP(builder.getInt8Ty(), flags, index),
                       /*isVolatile=*/true)
          ->setNoSanitizeMetadata(); // they are no part of the state
    }
  }

private:
  struct Probe {
    llvm::Instruction* before;
    llvm::Value* condition; // if there is one, the next flag stands for true
    std::size_t flag;
  };

  std::vector<Probe> probes_;
  std::string table_;
  std::size_t count_ = 0;
  std::map<std::tuple<llvm::StringRef, unsigned, unsigned>, int> ranks_;

  static llvm::GlobalVariable* define(llvm::Module& module, const char* name,
                                      llvm::Constant* value) {
    auto* const variable =
        llvm::cast<llvm::GlobalVariable>(module.getOrInsertGlobal(name, value->getType()));
    variable->setInitializer(value);
    return variable;
  }

  std::size_t describe(const llvm::DebugLoc& place, int rank, const char* kind) {
    llvm::raw_string_ostream(table_) << header_of(place) << ' ' << place.getLine() << ' '
                                     << place.getCol() << ' ' << rank << ' ' << kind << '\n';
    return count_++;
  }

  void add_condition(llvm::Value& condition, llvm::Instruction& before) {
    const auto* const computed = llvm::dyn_cast<llvm::Instruction>(&condition);
    if (computed == nullptr || !is_in_the_source(condition)) return;
    if (before.hasMetadata(llvm::LLVMContext::MD_nosanitize)) return; // a test for an overflow
    // The value of && or || is decided by its operands, which have probes of their own.
    if (llvm::isa<llvm::PHINode>(condition)) return;
    const llvm::DebugLoc& place = computed->getDebugLoc();
    if (header_of(place).empty()) return;
    // A member's default value is compiled into its users, any number of times each.
    const bool is_copy = place->getFile() != place->getScope()->getSubprogram()->getFile();
    const int rank = is_copy ? 0 : ranks_[{header_of(place), place.getLine(), place.getCol()}]++;
    probes_.push_back({&before, &condition, describe(place, rank, "false")});
    describe(place, rank, "true");
  }

  void survey_conditions(llvm::Instruction& instruction) {
    if (auto* const branch = llvm::dyn_cast<llvm::BranchInst>(&instruction)) {
      if (branch->isConditional()) add_condition(*branch->getCondition(), instruction);
    } else if (auto* const select = llvm::dyn_cast<llvm::SelectInst>(&instruction)) {
      add_condition(*select->getCondition(), instruction);
    } else if (auto* const merge = llvm::dyn_cast<llvm::PHINode>(&instruction);
               merge != nullptr && merge->getType()->isIntegerTy(1)) {
      // The last operand of && or || takes no branch.
      for (const llvm::Use& operand : merge->incoming_values())
        add_condition(*operand, *merge->getIncomingBlock(operand)->getTerminator());
    }
  }
};

struct AddProbes : llvm::PassInfoMixin<AddProbes> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*cache*/) {
    Prober prober;
    for (llvm::Function& function : module) prober.survey(function);
    prober.insert(module);
    return llvm::PreservedAnalyses::none();
  }

  static bool isRequired() { return true; } // NOLINT(readability-identifier-naming): LLVM's name
};

void register_with(llvm::PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](llvm::ModulePassManager& passes, llvm::OptimizationLevel /*level*/) {
        passes.addPass(AddProbes());
      });
}

} // namespace
} // namespace ctlpool::coverage

// NOLINTNEXTLINE(readability-identifier-naming): the name that clang looks for
extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ctlpool-coverage", "1", ctlpool::coverage::register_with};
}
