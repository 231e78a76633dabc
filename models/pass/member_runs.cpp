#include "pass/member_runs.hpp"

#include <map>

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/member_markers.hpp"
#include "pass/member_notes.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::Stretch;
using support::Length;

/// The outermost structure that the code shows around a member.
struct Enclosure {
  llvm::Type* type = nullptr;
  std::uint64_t offset = 0;
};

Enclosure enclosure_of(const llvm::Value* member, const llvm::DataLayout& layout) {
  Enclosure found;
  while (const std::optional<Field> field = field_named_by(member)) {
    found.type = field->structure;
    found.offset += layout.getStructLayout(field->structure)->getElementOffset(field->index);
    member = llvm::cast<llvm::GEPOperator>(member)->getPointerOperand();
  }
  return found;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
void list_stretches(llvm::Type* type, std::uint64_t offset, const llvm::DataLayout& layout,
                    std::map<std::uint64_t, Stretch>& stretches) {
  auto* const structure = llvm::dyn_cast<llvm::StructType>(type);
  if (structure != nullptr &&
      !(structure->hasName() && structure->getName().starts_with("union."))) {
    for (const auto& [start, part] :
         llvm::zip(layout.getStructLayout(structure)->getMemberOffsets(), structure->elements()))
      list_stretches(part, offset + start, layout, stretches);
    return;
  }
  stretches[offset + layout.getTypeAllocSize(type)] = Stretch::open;
  stretches[offset] = type->isAggregateType() ? Stretch::array : Stretch::scalar;
}

/// Clang may add padding after a flexible member.
bool has_a_flexible_member(llvm::Type* type) { // NOLINT(misc-no-recursion): as deep as the type
  if (!type->isStructTy()) return type->isArrayTy() && type->getArrayNumElements() <= 1;
  return llvm::any_of(type->subtypes().take_back(2), has_a_flexible_member);
}

llvm::SmallVector<std::uint32_t> stretches_of(llvm::Type* type, const llvm::DataLayout& layout) {
  std::map<std::uint64_t, Stretch> stretches{{0, Stretch::open}};
  list_stretches(type, 0, layout, stretches);
  stretches[layout.getTypeAllocSize(type)] =
      has_a_flexible_member(type) ? Stretch::open : Stretch::beyond;
  llvm::SmallVector<std::uint32_t> words;
  for (const auto& [offset, kind] : stretches)
    words.push_back(engine::cached::stretch_at(offset, kind));
  return words;
}

/// Whether a copy has a scalar variable or member of that size at one end.
bool copies_a_scalar(const llvm::MemTransferInst& call, std::uint64_t size) {
  return llvm::any_of(call.args(), [&](const llvm::Value* end) {
    llvm::Type* type = nullptr;
    if (const auto* const local = llvm::dyn_cast<llvm::AllocaInst>(end))
      type = local->getAllocatedType();
    else if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(end))
      type = global->getValueType();
    else if (const std::optional<Field> field = field_named_by(end)) type = field->type();
    return type != nullptr && !type->isAggregateType() &&
           call.getDataLayout().getTypeAllocSize(type) == size;
  });
}

Length length_given_to(const llvm::CallBase& call, std::uint64_t member_size) {
  if (const std::optional<Note> note = note_on(call, NoteKind::member_in_a_call))
    return static_cast<Length>(note->detail);
  const auto* const copy = llvm::dyn_cast<llvm::MemTransferInst>(&call);
  const auto* const size =
      copy != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  return size != nullptr && size->getLimitedValue() > member_size &&
                 copies_a_scalar(*copy, size->getLimitedValue())
             ? Length::of_a_wider_scalar
             : Length::unknown;
}

/// A structure and its first member have one address.
bool takes_the_structure_that_starts_at(const llvm::Value* member, const llvm::CallBase& call) {
  const std::optional<Field> field = field_named_by(member);
  return field && field->index == 0 && llvm::any_of(call.args(), [&](const llvm::Value* argument) {
           const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(argument);
           return length != nullptr &&
                  length->equalsInt(call.getDataLayout().getTypeAllocSize(field->structure));
         });
}

} // namespace

std::uint64_t extent_of_member(const llvm::Use& use, std::uint64_t size) {
  if (size > engine::cached::member_size_mask) return 0;
  const std::uint64_t extent = size | engine::cached::bytes_may_pass;
  auto* const user = llvm::cast<llvm::Instruction>(use.getUser());
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
  // The walk of a list keeps the address of a link at several places. A note for each would tell
  // equal states apart.
  const std::optional<Field> field = field_named_by(use);
  if (!is_the_programs_own(*user->getFunction()) ||
      (call == nullptr && field && field->type()->isPointerTy()))
    return extent;
  const llvm::DataLayout& layout = user->getDataLayout();
  const Enclosure whole = enclosure_of(use, layout);
  if (whole.type == nullptr) return extent;
  const Length length = call != nullptr ? length_given_to(*call, size) : Length::unknown;
  if (length == Length::of_a_wider_scalar) return size;
  const bool is_a_run = length == Length::of_a_run ||
                        (call != nullptr && takes_the_structure_that_starts_at(use, *call));
  return extent | add_member_note(*user, stretches_of(whole.type, layout), whole.offset, is_a_run);
}

} // namespace ctlpool::pass
