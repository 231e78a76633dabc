#include "pass/member_markers.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/faults.hpp"
#include "pass/members.hpp"
#include "pass/null_uses.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Type;
using llvm::Value;

void add_marker(llvm::Use& use, std::uint64_t extent, std::int64_t padding) {
  use.set(emit_marker(*place_of(use), use,
                      llvm::ConstantInt::get(Type::getInt64Ty(use->getContext()), extent),
                      padding));
}

} // namespace

std::optional<Field> field_named_by(const Value* address) {
  const auto* const step = llvm::dyn_cast<llvm::GEPOperator>(address);
  auto* const structure =
      step != nullptr ? llvm::dyn_cast<llvm::StructType>(step->getSourceElementType()) : nullptr;
  if (structure == nullptr || structure->isLiteral() || step->getNumIndices() != 2)
    return std::nullopt;
  return Field{structure, static_cast<unsigned>(
                              llvm::cast<llvm::ConstantInt>(step->getOperand(2))->getZExtValue())};
}

Type* innermost_element_of(Type* type) {
  while (type->isArrayTy()) type = type->getArrayElementType();
  return type;
}

bool is_used_as_a_pointer(const llvm::Use& use) {
  if (llvm::isa<llvm::StoreInst>(use.getUser())) return use.getOperandNo() == 0;
  if (llvm::isa<llvm::GetElementPtrInst>(use.getUser()))
    return use.getOperandNo() == 0 && !field_named_by(use.getUser());
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  return call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call) && call->isArgOperand(&use) &&
         size_behind(*call, use.getOperandNo()) == 0;
}

bool is_more_than_accessed(const Value& address) {
  return llvm::any_of(address.uses(), [](const llvm::Use& use) {
    return is_used_as_a_pointer(use) ||
           llvm::isa<llvm::MemIntrinsic, llvm::ReturnInst, llvm::PHINode, llvm::SelectInst>(
               use.getUser());
  });
}

std::uint64_t extent_of_array(std::uint64_t size, bool is_of_bytes) {
  if (size > engine::cached::member_size_mask) return 0;
  return size | (is_of_bytes ? engine::cached::holds_bytes : 0);
}

std::uint64_t extent_of_array(Type* array, const llvm::DataLayout& layout) {
  return extent_of_array(layout.getTypeAllocSize(array),
                         innermost_element_of(array)->isIntegerTy(CHAR_BIT));
}

llvm::CallInst* emit_marker(llvm::Instruction& before, Value* address, Value* extent,
                            std::int64_t padding) {
  llvm::IRBuilder<> builder(&before);
  llvm::CallInst* const marker = emit(
      builder, member_marker, {address, extent, builder.getInt64(padding)}, address->getType());
  marker->getCalledFunction()->setDoesNotAccessMemory();
  marker->getCalledFunction()->setWillReturn();
  return marker;
}

void pass_through_marker(llvm::Use& use, std::uint64_t extent, std::int64_t padding) {
  if ((extent & engine::cached::member_size_mask) != 0) add_marker(use, extent, padding);
}

void hide_dead_locals_from_comparisons(llvm::Function& function) {
  for (llvm::ICmpInst* comparison : all_of_kind<llvm::ICmpInst>(function)) {
    for (llvm::Use& side : comparison->operands()) {
      auto* const local = llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(side));
      if (local != nullptr && may_be_dead_at(*local, {comparison}))
        add_marker(side, 0, has_a_fixed_size);
    }
  }
}

void unmark_safe_members(llvm::Function& function) {
  unmark_non_null_uses(function);
  const llvm::SmallVector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  for (llvm::CallInst* marker : llvm::reverse(calls)) { // an inner member first
    const auto* const extent = is_a_member_marker(marker)
                                   ? llvm::dyn_cast<llvm::ConstantInt>(marker->getArgOperand(1))
                                   : nullptr;
    if (extent == nullptr ||
        !is_used_within(*marker, extent->getZExtValue() & engine::cached::member_size_mask))
      continue;
    if ((extent->getZExtValue() & engine::cached::needs_its_object) != 0) {
      for (llvm::User* user : marker->users()) {
        if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(user);
            store != nullptr && !store->isAtomic())
          add_to_description(*store, engine::cached::writes_to_a_member);
      }
    }
    marker->replaceAllUsesWith(marker->getArgOperand(0));
    marker->eraseFromParent();
  }
  unseal_unwritten_locals(function);
}

} // namespace ctlpool::pass
