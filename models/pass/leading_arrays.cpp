#include "pass/leading_arrays.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/member_notes.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Type;
using llvm::Value;

/// Whether the address goes into what is declared as a pointer to plain char.
bool is_taken_as_text(const llvm::Use& use) {
  const llvm::DIBasicType* const target = declared_target_of(use);
  return target != nullptr && target->getName() == "char";
}

void mark_unless_whole_members(llvm::Use& use, std::uint64_t extent, Value* length,
                               llvm::ArrayRef<std::uint64_t> boundaries) {
  CheckBuilder builder(place_of(use));
  Value* is_whole = builder.getFalse();
  for (const std::uint64_t boundary : boundaries)
    is_whole = builder.CreateOr(
        is_whole,
        builder.CreateICmpEQ(length, llvm::ConstantInt::get(length->getType(), boundary)));
  if (is_whole == builder.getTrue()) return;
  Value* const structure = use.get();
  pass_through_marker(use, extent);
  use.set(builder.CreateSelect(is_whole, structure, use.get()));
}

} // namespace

void mark_leading_array(llvm::Use& use, Type* whole) {
  const llvm::DataLayout& layout = llvm::cast<llvm::Instruction>(use.getUser())->getDataLayout();
  const auto size_of = [&](Type* type) -> std::uint64_t { return layout.getTypeAllocSize(type); };
  llvm::SmallVector<std::uint64_t> boundaries;
  Type* first = whole;
  for (; first->isStructTy() && first->getStructNumElements() > 0;
       first = first->getStructElementType(0)) {
    auto* const structure = llvm::cast<llvm::StructType>(first);
    if (structure->isLiteral()) return; // it has the shape of its initialiser
    boundaries.push_back(size_of(structure));
    for (const auto& [offset, type] :
         llvm::zip(layout.getStructLayout(structure)->getMemberOffsets(), structure->elements()))
      boundaries.append({offset.getFixedValue(), offset.getFixedValue() + size_of(type)});
    if (structure->getName().starts_with("union.")) return;
  }
  if (!first->isArrayTy() || size_of(first) == size_of(whole)) return;

  const auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  const auto is_a_boundary = [&](const Value* argument) {
    const auto* const size = llvm::dyn_cast<llvm::ConstantInt>(argument);
    return size != nullptr && size->getLimitedValue() > size_of(first) &&
           llvm::is_contained(boundaries, size->getLimitedValue());
  };
  const std::uint64_t extent = extent_of_array(first, layout);
  const bool is_bytes = (extent & engine::cached::holds_bytes) != 0;
  const bool counts_bytes = step != nullptr && step->getSourceElementType()->isIntegerTy(8) &&
                            !step->hasAllConstantIndices();
  if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(use.getUser())) {
    mark_unless_whole_members(use, extent, fill->getLength(), boundaries);
  } else if ((step != nullptr && step->getSourceElementType() == first) ||
             (is_bytes && call != nullptr && is_taken_as_text(use) &&
              llvm::none_of(call->args(), is_a_boundary))) {
    pass_through_marker(use, extent);
  } else if (is_bytes && call == nullptr && (is_taken_as_text(use) || counts_bytes)) {
    mark_as_array_or_whole(use, extent);
  } else if (!is_bytes && !innermost_element_of(first)->isStructTy() && is_used_as_a_pointer(use) &&
             (step == nullptr || !step->getSourceElementType()->isStructTy())) {
    pass_through_marker(use, extent | engine::cached::bytes_may_pass);
  }
}

void mark_as_array_or_whole(llvm::Use& use, std::uint64_t extent) {
  pass_through_marker(use, extent | engine::cached::may_be_the_whole |
                               add_member_note(*llvm::cast<llvm::Instruction>(use.getUser())));
}

} // namespace ctlpool::pass
