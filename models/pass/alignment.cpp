#include "pass/alignment.hpp"

#include <optional>

#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using Access = std::pair<llvm::Value*, llvm::Align>;

std::optional<Access> access_in(llvm::Instruction& instruction) {
  if (instruction.hasMetadata(llvm::LLVMContext::MD_nosanitize)) return std::nullopt;
  if (auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&instruction))
    return Access{update->getPointerOperand(), update->getAlign()};
  if (auto* const exchange = llvm::dyn_cast<llvm::AtomicCmpXchgInst>(&instruction))
    return Access{exchange->getPointerOperand(), exchange->getAlign()};
  llvm::Value* const address = llvm::getLoadStorePointerOperand(&instruction);
  if (address == nullptr) return std::nullopt;
  return Access{address, llvm::getLoadStoreAlignment(&instruction)};
}

/// Whether it may make a pointer that is not aligned, which the user's code then passes on.
bool lets_an_odd_pointer_go(llvm::Instruction& step) {
  if (const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(&step)) {
    const auto* const structure = llvm::dyn_cast<llvm::StructType>(element->getSourceElementType());
    llvm::APInt offset(64, 0);
    const bool is_constant = element->accumulateConstantOffset(step.getDataLayout(), offset);
    const std::uint64_t needed =
        structure != nullptr
            ? step.getDataLayout().getABITypeAlign(element->getResultElementType()).value()
            : engine::cached::word_size;
    if ((structure == nullptr && !element->getResultElementType()->isIntegerTy(8)) ||
        (structure != nullptr && !structure->isPacked()) ||
        (is_constant && offset.getZExtValue() % needed == 0))
      return false;
  } else if (!llvm::isa<llvm::IntToPtrInst>(step) ||
             !llvm::isa<llvm::BinaryOperator>(step.getOperand(0))) {
    return false;
  }
  return llvm::any_of(step.users(), [&](llvm::User* user) {
    auto& next = *llvm::cast<llvm::Instruction>(user);
    const std::optional<Access> access = access_in(next);
    if (access && access->first == &step) return access->second > 1;
    return (is_the_users(step) || is_the_users(next)) &&
           !llvm::isa<llvm::ICmpInst, llvm::MemIntrinsic>(next);
  });
}

/// What may be taken for granted in a program that lets no odd pointer go.
llvm::Align usual_alignment_of(const llvm::Value& base, const llvm::DataLayout& layout) {
  const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(&base);
  return element != nullptr ? layout.getABITypeAlign(element->getResultElementType())
                            : llvm::Align(engine::cached::granule);
}

void check_those_in(llvm::BasicBlock& block, bool has_odd_pointers) {
  const llvm::DataLayout& layout = block.getDataLayout();
  constexpr llvm::Align of_a_block = llvm::Align::Constant<engine::cached::granule>();
  llvm::SmallDenseMap<const llvm::Value*, llvm::Align> known;
  for (llvm::Instruction& instruction : block) {
    const std::optional<Access> access = access_in(instruction);
    if (!access) continue;
    const auto [address, needed] = *access;
    llvm::APInt offset(64, 0);
    const llvm::Value* const base =
        address->stripAndAccumulateConstantOffsets(layout, offset, true);
    llvm::Align& of_base = known[base];
    if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(base))
      of_base = std::max({of_base, of_a_block, base->getPointerAlignment(layout)});
    else if (!has_odd_pointers) of_base = std::max(of_base, usual_alignment_of(*base, layout));
    if (llvm::commonAlignment(of_base, offset.getZExtValue()) >= needed) continue;
    CheckBuilder builder(&instruction);
    builder.check("ctlpool_check_alignment", {address, builder.getInt64(needed.value())});
    of_base = std::max(of_base, llvm::commonAlignment(needed, offset.getZExtValue()));
  }
}

} // namespace

void check_alignments(llvm::Module& module) {
  const bool has_odd_pointers = llvm::any_of(module, [](llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), lets_an_odd_pointer_go);
  });
  for (llvm::Function& function : module) {
    for (llvm::BasicBlock& block : function) check_those_in(block, has_odd_pointers);
  }
}

} // namespace ctlpool::pass
