// Which addresses stand for a member, while the code is still as clang wrote it.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/declarations.hpp"
#include "pass/destroyed_objects.hpp"
#include "pass/member_markers.hpp"
#include "pass/member_runs.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"
#include "pass/row_bounds.hpp"
#include "pass/seals.hpp"
#include "pass/string_bounds.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Type;
using llvm::Value;

/// Tells the last members that a program may have made longer than they are declared.
class Layouts {
public:
  explicit Layouts(llvm::Module& module) {
    for (const llvm::StructType* outer : module.getIdentifiedStructTypes()) {
      for (Type* inner : outer->elements()) followed_.insert(innermost_element_of(inner));
    }
    for (llvm::Function& function : module) {
      for (const auto* step : all_of_kind<llvm::GetElementPtrInst>(function)) note(*step);
    }
  }

  /// Clang may add an array of bytes as padding, which nothing ever names.
  [[nodiscard]] bool is_last(Field field) const {
    const unsigned count = field.structure->getNumElements();
    const Type* const last = field.structure->getElementType(count - 1);
    return field.index + 1 == count ||
           (field.index + 2 == count && last->isArrayTy() &&
            last->getArrayElementType()->isIntegerTy(8) && !ends_named_.contains(field.structure));
  }

  /// Whether something else may come right after such a structure, in an array or a larger one.
  [[nodiscard]] bool may_be_followed(const Type* structure) const {
    return followed_.contains(structure);
  }

private:
  void note(const llvm::GetElementPtrInst& step) {
    if (const std::optional<Field> field = field_named_by(&step)) {
      if (field->index + 1 == field->structure->getNumElements())
        ends_named_.insert(field->structure);
    } else if (const auto* const index = llvm::dyn_cast<llvm::Constant>(step.getOperand(1));
               step.getNumIndices() > 1 || index == nullptr || !index->isNullValue()) {
      followed_.insert(innermost_element_of(step.getSourceElementType()));
    }
  }

  llvm::DenseSet<const Type*> followed_;
  llvm::DenseSet<const Type*> ends_named_;
};

/// A copy constructor that clang writes copies a run of members at once.
bool copies_a_run_of_members(const llvm::User* user) {
  const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(user);
  const auto target = copy != nullptr ? field_named_by(copy->getRawDest()) : std::nullopt;
  const auto source = copy != nullptr ? field_named_by(copy->getRawSource()) : std::nullopt;
  return target && source && target->structure == source->structure &&
         target->index == source->index;
}

/// As opposed to a copy that clang makes, or one that fits.
bool may_fill_more_than(const llvm::Use& use, std::uint64_t size) {
  const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(use.getUser());
  if (fill == nullptr || !is_the_programs_own(*fill->getFunction())) return false;
  const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(fill->getLength());
  if (length != nullptr && length->getZExtValue() <= size) return false;
  return !copies_a_run_of_members(fill) || (!is_a_constructor(*fill->getFunction()) &&
                                            plain_name_of(*fill->getFunction()) != "operator=");
}

/// For a member that is no array.
void mark_member(llvm::Use& use, std::uint64_t size, bool is_a_scalar) {
  const bool needs_its_object = is_a_scalar && is_in_a_class_with_a_destructor(use);
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  const bool is_passed_on = call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call);
  const bool is_own = is_the_programs_own(*place_of(use)->getFunction());
  const bool is_handed_on =
      is_passed_on || is_used_as_a_pointer(use) ||
      llvm::isa<llvm::ReturnInst, llvm::PHINode, llvm::SelectInst>(use.getUser());
  // Most references only lead to one access, and are not worth a marker in the executor.
  const bool is_a_pointer =
      is_own || needs_its_object ? is_handed_on : is_used_as_a_pointer(use) && size > 1;
  if ((is_a_scalar && is_a_pointer) || may_fill_more_than(use, size))
    pass_through_marker(use, extent_of_member(use, size) |
                                 (needs_its_object ? engine::cached::needs_its_object : 0));
}

class MemberMarker {
public:
  explicit MemberMarker(llvm::Module& module) : layout_(module.getDataLayout()), layouts_(module) {}

  void mark_those_in(llvm::Function& function) {
    is_std_array_ = is_library_file(file_of(function));
    if (is_std_array_ && !file_of(function).ends_with("/array")) return;
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      if (is_a_tag_marker(user) || is_a_seal(user)) continue;
      for (llvm::Use& use : user->operands()) mark(use);
    }
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) mark_characters(*call);
  }

private:
  void mark(llvm::Use& use) {
    if (!use->getType()->isPointerTy()) return;
    if (mark_if_a_row(use)) return;
    const std::optional<Field> field = field_named_by(use);
    if (!field) return;
    if (field->type()->isArrayTy()) return mark_array(use, *field);
    mark_member(use, size_of(field->type()), !field->type()->isStructTy());
  }

  void mark_array(llvm::Use& use, Field field) {
    if (use.get() == llvm::getLoadStorePointerOperand(use.getUser()) || // as for a bit-field
        copies_a_run_of_members(use.getUser()))
      return;
    std::int64_t padding = has_a_fixed_size;
    if (!is_std_array_ && layouts_.is_last(field)) {
      if (field.type()->getArrayNumElements() <= 1) return;
      if (!layouts_.may_be_followed(field.structure))
        padding = static_cast<std::int64_t>(
            size_of(field.structure) - size_of(field.type()) -
            layout_.getStructLayout(field.structure)->getElementOffset(field.index));
    }
    pass_through_marker(use, extent_of_array(field.type(), layout_), padding);
  }

  [[nodiscard]] std::uint64_t size_of(Type* type) const { return layout_.getTypeAllocSize(type); }

  const llvm::DataLayout& layout_;
  Layouts layouts_;
  bool is_std_array_ = false;
};

} // namespace

void mark_members(llvm::Module& module) {
  MemberMarker marker(module);
  for (llvm::Function& function : module) marker.mark_those_in(function);
}

} // namespace ctlpool::pass
