#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/alignment.hpp"
#include "pass/check_builder.hpp"
#include "pass/members.hpp"
#include "pass/null_uses.hpp"
#include "pass/objects.hpp"
#include "pass/overflow.hpp"
#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

using Builder = llvm::IRBuilder<>;

constexpr llvm::StringLiteral least_gap_flag = "ctlpool.least_gap";

/// A chain of pointer arithmetic.
struct Derivation {
  explicit Derivation(llvm::Value& address, const llvm::DataLayout& layout) : base(&address) {
    while (auto* const step = llvm::dyn_cast<llvm::GEPOperator>(base)) {
      is_constant &= step->accumulateConstantOffset(layout, offset);
      const auto* const first = llvm::dyn_cast<llvm::Constant>(step->getOperand(1));
      names_a_member &= first != nullptr && first->isNullValue();
      base = step->getPointerOperand();
    }
  }

  llvm::Value* base;
  llvm::APInt offset{64, 0};
  bool is_constant = true;
  bool names_a_member = true; // as opposed to a step that a loop could repeat
};

std::optional<std::uint64_t> known_size_of(const llvm::Value& object,
                                           const llvm::DataLayout& layout) {
  if (const auto* const variable = llvm::dyn_cast<llvm::GlobalVariable>(&object))
    return layout.getTypeAllocSize(variable->getValueType());
  if (const auto* const local = llvm::dyn_cast<llvm::AllocaInst>(&object))
    return local->getAllocationSize(layout);
  return std::nullopt;
}

/// The longest step back from a member to its structure. An intrusive list takes it even from its
/// head, which is in no such structure, and then only steps forward again.
std::uint64_t longest_step_back(llvm::Module& module) {
  std::uint64_t longest = 0;
  for (llvm::Function& function : module) {
    for (const auto* step : all_of_kind<llvm::GetElementPtrInst>(function)) {
      const auto* const bytes = llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(1));
      if (step->getSourceElementType()->isIntegerTy(8) && bytes != nullptr && bytes->isNegative() &&
          step->getDebugLoc() && !is_library_file(step->getDebugLoc()->getFilename()))
        longest = std::max(longest, -static_cast<std::uint64_t>(bytes->getSExtValue()));
    }
  }
  return longest;
}

/// A short step lands in a gap at worst, where any access fails.
bool needs_a_check(const Derivation& derived, const llvm::Use& use,
                   const llvm::DataLayout& layout) {
  if (llvm::isa<llvm::GEPOperator, llvm::ICmpInst>(use.getUser())) return false;
  if (!derived.is_constant) return true;
  const bool is_near = derived.offset.abs().ult(engine::cached::least_gap);
  if (const auto size = known_size_of(*derived.base, layout)) return derived.offset.ugt(*size);
  const bool is_accessed = use.get() == llvm::getLoadStorePointerOperand(use.getUser());
  return !is_near || (!is_accessed && !derived.names_a_member);
}

llvm::Instruction* only_on_the_way_to(const llvm::Use& use) {
  if (auto* const phi = llvm::dyn_cast<llvm::PHINode>(use.getUser()))
    llvm::SplitCriticalEdge(phi->getIncomingBlock(use), phi->getParent());
  return place_of(use);
}

void check_for_overlap(llvm::MemCpyInst& copy) {
  const llvm::Value* const target = llvm::getUnderlyingObject(copy.getDest());
  const llvm::Value* const source = llvm::getUnderlyingObject(copy.getSource());
  if (target != source && llvm::isIdentifiedObject(target) && llvm::isIdentifiedObject(source))
    return;
  Builder builder(&copy);
  emit(builder, "ctlpool_check_copy",
       {copy.getRawDest(), copy.getRawSource(),
        builder.CreateZExt(copy.getLength(), builder.getInt64Ty())})
      ->setNoSanitizeMetadata();
}

/// For `(T*)((uintptr_t)base + offset)`. A sum that is made elsewhere is left to watch_addresses.
void check_integer_offset(llvm::IntToPtrInst& cast) {
  using namespace llvm::PatternMatch;
  llvm::Value* first = cast.getOperand(0);
  while (match(first, m_Add(m_Value(first), m_Value())) ||
         match(first, m_Sub(m_Value(first), m_Value()))) {
  }
  llvm::Value* base = nullptr;
  if (first == cast.getOperand(0) || !match(first, m_PtrToInt(m_Value(base)))) return;
  if (llvm::any_of(cast.users(), [&](const llvm::User* user) {
        return llvm::getLoadStorePointerOperand(user) == &cast; // otherwise it may have a tag
      }))
    CheckBuilder(cast.getNextNode()).check("ctlpool_check_arithmetic", {base, &cast});
}

/// The program cannot index what only the engine or the C++ runtime reads.
bool is_a_programs_constant(const llvm::GlobalVariable& variable) {
  const auto is_for_the_engine = [](const llvm::User* user) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
    return call != nullptr && call->getCalledOperand()->getName().starts_with("ctlpool_");
  };
  return variable.isConstant() && variable.hasLocalLinkage() && !variable.isThreadLocal() &&
         !variable.getName().starts_with("_ZT") &&
         !llvm::all_of(variable.users(), is_for_the_engine);
}

llvm::GlobalVariable* add_constant(llvm::Module& module, llvm::Constant* value,
                                   llvm::StringRef name) {
  return new llvm::GlobalVariable(module, value->getType(), true,
                                  llvm::GlobalValue::InternalLinkage, value, name);
}

} // namespace

void check_pointer_arithmetic(llvm::Module& module) {
  const llvm::DataLayout& layout = module.getDataLayout();
  module.addModuleFlag(llvm::Module::Max, least_gap_flag,
                       std::min(longest_step_back(module), engine::cached::widest_gap));
  llvm::for_each(module, check_null_uses);
  check_members(module);
  check_alignments(module);
  for (llvm::Function& function : module) {
    check_overflows(function);
    llvm::SmallPtrSet<const llvm::Value*, 16> checked;
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      if (user->hasMetadata(llvm::LLVMContext::MD_nosanitize)) continue;
      if (auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(user)) check_for_overlap(*copy);
      if (auto* const cast = llvm::dyn_cast<llvm::IntToPtrInst>(user)) check_integer_offset(*cast);
      for (const llvm::Use& use : user->operands()) {
        if (!llvm::isa<llvm::GEPOperator>(use) || !use->getType()->isPointerTy()) continue;
        const Derivation derived(*use, layout);
        if (!needs_a_check(derived, use, layout)) continue;
        auto* const step = llvm::dyn_cast<llvm::Instruction>(use);
        if (step != nullptr && !checked.insert(step).second) continue;
        if (step == nullptr && llvm::isa<llvm::SelectInst>(user)) continue; // it may not be chosen
        Builder builder(step != nullptr ? step->getNextNode() : only_on_the_way_to(use));
        if (step != nullptr) builder.SetCurrentDebugLocation(step->getDebugLoc());
        emit(builder, "ctlpool_check_arithmetic", {derived.base, use})->setNoSanitizeMetadata();
      }
    }
  }
}

std::size_t least_gap_in(const llvm::Module& module) {
  const auto* const step =
      llvm::mdconst::extract_or_null<llvm::ConstantInt>(module.getModuleFlag(least_gap_flag));
  return std::max(engine::cached::least_gap, step != nullptr ? step->getZExtValue() : 0);
}

void gather_constants(Builder& builder) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  const llvm::DataLayout& layout = module.getDataLayout();
  llvm::SmallVector<std::pair<llvm::GlobalVariable*, std::uint64_t>> offsets;
  llvm::SmallVector<llvm::Constant*> parts;
  llvm::SmallVector<std::uint64_t> extents;
  std::uint64_t filled = 0;
  std::size_t top = 0;
  llvm::Align widest(engine::cached::granule);
  const auto pad_to = [&](std::uint64_t offset) {
    parts.push_back(
        llvm::Constant::getNullValue(llvm::ArrayType::get(builder.getInt8Ty(), offset - filled)));
  };
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (!is_a_programs_constant(variable)) continue;
    const std::uint64_t size = layout.getTypeAllocSize(variable.getValueType());
    const llvm::Align alignment = layout.getPreferredAlign(&variable);
    const auto [offset, end] = engine::cached::place_block(
        top, size, alignment.value(), engine::cached::gap_around(size, least_gap_in(module)));
    pad_to(offset);
    parts.push_back(variable.getInitializer());
    offsets.emplace_back(&variable, offset);
    extents.append({offset, size, end});
    filled = offset + size;
    top = end;
    widest = std::max(widest, alignment);
  }
  pad_to(top);
  llvm::GlobalVariable* const all =
      add_constant(module, llvm::ConstantStruct::getAnon(parts, true), constants_name);
  all->setAlignment(widest);
  for (const auto& [variable, offset] : offsets) {
    variable->replaceAllUsesWith(builder.CreateConstGEP1_64(builder.getInt8Ty(), all, offset));
    variable->eraseFromParent();
  }
  emit(builder, "ctlpool_add_constants",
       {all, add_constant(module, llvm::ConstantDataArray::get(module.getContext(), extents), ""),
        builder.getInt64(offsets.size())});
}

} // namespace ctlpool::pass
