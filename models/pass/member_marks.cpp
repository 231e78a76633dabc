// Which addresses stand for a member, while the code is still as clang wrote it.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/declarations.hpp"
#include "pass/destroyed_objects.hpp"
#include "pass/leading_arrays.hpp"
#include "pass/member_markers.hpp"
#include "pass/member_runs.hpp"
#include "pass/members.hpp"
#include "pass/named_parts.hpp"
#include "pass/program.hpp"
#include "pass/row_bounds.hpp"
#include "pass/seals.hpp"
#include "pass/string_bounds.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using llvm::Type;
using llvm::Value;

constexpr llvm::StringLiteral construct_globals = "model.ctlpool_construct_globals";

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
  const bool is_a_pointer =
      is_a_scalar && is_used_as_a_pointer(use) &&
      (size > 1 || (is_passed_on && is_the_programs_own(*call->getFunction())));
  if (is_a_pointer || may_fill_more_than(use, size) ||
      (needs_its_object &&
       (is_passed_on || is_used_as_a_pointer(use) || llvm::isa<llvm::ReturnInst>(use.getUser()))))
    pass_through_marker(use, extent_of_member(use, size) |
                                 (needs_its_object ? engine::cached::needs_its_object : 0));
}

void mark_named_array(llvm::Use& use, NamedPart array) {
  const std::uint64_t extent = extent_of_array(array.part.size, array.part.is_of_bytes);
  if (!array.is_sure) return mark_as_array_or_whole(use, extent);
  pass_through_marker(use,
                      extent | (array.part.kind == Part::Kind::row ? engine::cached::of_a_row : 0));
}

/// In `global.name + 8`, the text is about the constant that is counted from. An offset that clang
/// has worked out itself is not marked as in bounds.
void unfold_constant_sums(llvm::Function& function) {
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
    if (llvm::isa<llvm::PHINode>(user) || user->hasMetadata(llvm::LLVMContext::MD_nosanitize))
      continue;
    for (llvm::Use& use : user->operands()) {
      auto* const sum = llvm::dyn_cast<llvm::ConstantExpr>(use);
      const auto* const step = llvm::dyn_cast_or_null<llvm::GEPOperator>(sum);
      if (step != nullptr && step->isInBounds() && !step->getSourceElementType()->isAggregateType())
        use.set(llvm::IRBuilder<>(user).Insert(sum->getAsInstruction()));
    }
  }
}

class MemberMarker {
public:
  explicit MemberMarker(llvm::Module& module) : layout_(module.getDataLayout()), layouts_(module) {}

  void mark_those_in(llvm::Function& function) {
    is_std_array_ = is_library_file(file_of(function));
    if (is_std_array_ && !file_of(function).ends_with("/array")) return;
    if (is_the_programs_own(function)) unfold_constant_sums(function);
    const NamedParts named(function);
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      if (is_a_tag_marker(user) || is_a_seal(user)) continue;
      for (llvm::Use& use : user->operands()) {
        if (const std::optional<NamedPart> part = named.at(use)) mark_named(use, *part);
        else mark(use);
      }
    }
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) mark_characters(*call);
    if (!is_the_programs_own(function)) return;
    for (llvm::MemCpyInst* copy : all_of_kind<llvm::MemCpyInst>(function)) {
      auto* const value = llvm::dyn_cast<llvm::GlobalVariable>(copy->getRawSource());
      if (value != nullptr && value->getName().starts_with("__const."))
        store_again(named_arrays_in(*value, declared_type_at(copy->getRawDest()),
                                    token_at(copy->getDebugLoc())),
                    copy->getRawDest(), *copy->getNextNode());
    }
  }

  void mark_those_in(llvm::GlobalVariable& global) {
    const llvm::DIGlobalVariable* const source = declaration_of(global);
    if (source == nullptr || !is_the_programs_own(source->getFilename()) || global.isConstant() ||
        global.isThreadLocal() || global.getInitializer()->isNullValue())
      return;
    const Token* name = token_at(source->getFilename(), source->getLine(), 0);
    while (name->line == source->getLine() && name->text != source->getName()) ++name;
    if (name->text == source->getName())
      store_again(named_arrays_in(global, source->getType(), name + 1), &global,
                  global.getParent()->getFunction(construct_globals)->getEntryBlock().front());
  }

private:
  /// A constant initialiser gives its pointers no bounds.
  static void store_again(llvm::ArrayRef<InitialPointer> pointers, Value* variable,
                          llvm::Instruction& before) {
    llvm::IRBuilder<> builder(&before);
    for (const InitialPointer& pointer : pointers) {
      llvm::StoreInst* const store = builder.CreateAlignedStore(
          pointer.value, builder.CreateConstGEP1_64(builder.getInt8Ty(), variable, pointer.offset),
          llvm::Align());
      mark_named_array(store->getOperandUse(0), pointer.array);
    }
  }

  void mark_named(llvm::Use& use, NamedPart named) {
    const Part::Kind kind = named.part.kind;
    if (kind == Part::Kind::scalar || kind == Part::Kind::structure) {
      const Value* const constant = use.get();
      mark_member(use, named.part.size, kind == Part::Kind::scalar);
      if (use.get() == constant) mark(use);
      return;
    }
    if (named.is_sure) return mark_named_array(use, named);
    if (size_in_bytes(declared_pointee_of(use)) > named.part.size) return mark(use);
    // The use may decide, unless it is as bytes of no type.
    const bool is_untyped_argument = llvm::isa<llvm::CallBase>(use.getUser()) &&
                                     !llvm::isa<llvm::MemIntrinsic>(use.getUser()) &&
                                     declared_target_of(use) == nullptr;
    if (!is_untyped_argument) mark(use);
    if (auto* const choice = llvm::dyn_cast<llvm::SelectInst>(use.get()))
      mark_named_array(choice->getOperandUse(1), named);
    else if (!is_a_member_marker(use) && !llvm::isa<llvm::GetElementPtrInst>(use.getUser()))
      mark_named_array(use, named);
  }

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the type
  void mark(llvm::Use& use) {
    if (!use->getType()->isPointerTy()) return;
    if (auto* const element = llvm::dyn_cast<llvm::ConstantExpr>(use);
        llvm::isa_and_nonnull<llvm::GEPOperator>(element) && !field_named_by(element) &&
        !llvm::isa<llvm::PHINode>(use.getUser())) {
      llvm::Instruction* const step = element->getAsInstruction();
      use.set(llvm::IRBuilder<>(place_of(use)).Insert(step));
      mark(step->getOperandUse(0));
      return mark_row_of_a_global(use);
    }
    if (mark_if_a_row(use)) return;
    const std::optional<Field> field = field_named_by(use);
    if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(use))
      return mark_leading_array(use, global->getValueType());
    if (!field) return;
    if (field->type()->isArrayTy()) return mark_array(use, *field);
    if (field->type()->isStructTy() && llvm::isa<llvm::Constant>(use))
      return mark_leading_array(use, field->type());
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
  if (!is_a_users_program(module)) return;
  for (llvm::GlobalVariable& global : module.globals()) marker.mark_those_in(global);
}

} // namespace ctlpool::pass
