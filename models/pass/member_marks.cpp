// Which addresses stand for a member, while the code is still as clang wrote it.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/faults.hpp"
#include "pass/members.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::bytes_may_pass;
using engine::cached::holds_bytes;
using llvm::Type;
using llvm::Value;

constexpr std::int64_t has_a_fixed_size = -1;

struct Field {
  llvm::StructType* structure;
  unsigned index;

  [[nodiscard]] Type* type() const { return structure->getElementType(index); }
};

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

/// Whether the callee declares the parameter as a pointer to plain char.
bool takes_text(const llvm::CallBase& call, unsigned index) {
  const llvm::Function* const callee = call.getCalledFunction();
  const llvm::DISubprogram* const source = callee != nullptr ? callee->getSubprogram() : nullptr;
  if (source == nullptr || source->getType()->getTypeArray().size() <= index + 1) return false;
  const llvm::DIType* type = source->getType()->getTypeArray()[index + 1];
  int pointers = 0;
  while (const auto* const derived = llvm::dyn_cast_or_null<llvm::DIDerivedType>(type)) {
    pointers += derived->getTag() == llvm::dwarf::DW_TAG_pointer_type ? 1 : 0;
    type = derived->getBaseType();
  }
  return pointers == 1 && type != nullptr && type->getName() == "char";
}

/// Whether the address is kept, passed on or counted from, rather than accessed on the spot.
bool is_used_as_a_pointer(const llvm::Use& use) {
  if (llvm::isa<llvm::StoreInst>(use.getUser())) return use.getOperandNo() == 0;
  if (llvm::isa<llvm::GetElementPtrInst>(use.getUser()))
    return use.getOperandNo() == 0 && !field_named_by(use.getUser());
  const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser());
  return call != nullptr && !llvm::isa<llvm::IntrinsicInst>(call) && call->isArgOperand(&use) &&
         size_behind(*call, use.getOperandNo()) == 0;
}

/// A copy constructor that clang writes copies a run of members at once.
bool copies_a_run_of_members(const llvm::User* user) {
  const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(user);
  const auto target = copy != nullptr ? field_named_by(copy->getRawDest()) : std::nullopt;
  const auto source = copy != nullptr ? field_named_by(copy->getRawSource()) : std::nullopt;
  return target && source && target->structure == source->structure &&
         target->index == source->index;
}

void add_marker(llvm::Use& use, std::uint64_t extent, std::int64_t padding) {
  llvm::IRBuilder<> builder(place_of(use));
  llvm::CallInst* const marker =
      emit(builder, member_marker, {use.get(), builder.getInt64(extent), builder.getInt64(padding)},
           use->getType());
  marker->getCalledFunction()->setDoesNotAccessMemory();
  marker->getCalledFunction()->setWillReturn();
  use.set(marker);
}

class MemberMarker {
public:
  explicit MemberMarker(llvm::Module& module) : layout_(module.getDataLayout()), layouts_(module) {}

  void mark_those_in(llvm::Function& function) {
    is_std_array_ = is_library_file(file_of(function));
    if (is_std_array_ && !file_of(function).ends_with("/array")) return;
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      for (llvm::Use& use : user->operands()) mark(use);
    }
  }

private:
  // NOLINTNEXTLINE(misc-no-recursion): as deep as the type
  void mark(llvm::Use& use) {
    if (!use->getType()->isPointerTy()) return;
    if (auto* const element = llvm::dyn_cast<llvm::ConstantExpr>(use);
        llvm::isa_and_nonnull<llvm::GEPOperator>(element) && !field_named_by(element) &&
        !llvm::isa<llvm::PHINode>(use.getUser())) {
      llvm::Instruction* const step = element->getAsInstruction();
      use.set(llvm::IRBuilder<>(place_of(use)).Insert(step));
      return mark(step->getOperandUse(0));
    }
    const std::optional<Field> field = field_named_by(use);
    if (field && field->type()->isArrayTy()) return mark_array(use, *field);
    if (field && !field->type()->isAggregateType()) {
      if (size_of(field->type()) > 1 && is_used_as_a_pointer(use))
        pass_through_marker(use, size_of(field->type()) | bytes_may_pass);
    } else if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(use)) {
      mark_leading_array(use, global->getValueType());
    } else if (field && llvm::isa<llvm::Constant>(use)) {
      mark_leading_array(use, field->type());
    }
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
    pass_through_marker(use, extent_of(field.type()), padding);
  }

  /// Clang writes the same constant for a global structure and for an array that it starts with, so
  /// the use has to tell them apart.
  void mark_leading_array(llvm::Use& use, Type* whole) {
    llvm::SmallVector<std::uint64_t> boundaries;
    Type* first = whole;
    for (; first->isStructTy() && first->getStructNumElements() > 0;
         first = first->getStructElementType(0)) {
      auto* const structure = llvm::cast<llvm::StructType>(first);
      if (structure->isLiteral()) return; // it has the shape of its initialiser
      boundaries.push_back(size_of(structure));
      for (const auto& [offset, type] :
           llvm::zip(layout_.getStructLayout(structure)->getMemberOffsets(), structure->elements()))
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
    const bool is_bytes = (extent_of(first) & holds_bytes) != 0;
    if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(use.getUser())) {
      mark_unless_whole_members(use, extent_of(first), fill->getLength(), boundaries);
    } else if ((step != nullptr && step->getSourceElementType() == first) ||
               (is_bytes && call != nullptr && takes_text(*call, use.getOperandNo()) &&
                llvm::none_of(call->args(), is_a_boundary))) {
      pass_through_marker(use, extent_of(first));
    } else if (!is_bytes && !innermost_element_of(first)->isStructTy() &&
               is_used_as_a_pointer(use) &&
               (step == nullptr || !step->getSourceElementType()->isStructTy())) {
      pass_through_marker(use, extent_of(first) | bytes_may_pass);
    }
  }

  static void mark_unless_whole_members(llvm::Use& use, std::uint64_t extent, Value* length,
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

  static void pass_through_marker(llvm::Use& use, std::uint64_t extent,
                                  std::int64_t padding = has_a_fixed_size) {
    // One with no bytes only marks a place.
    if ((extent & engine::cached::member_size_mask) != 0) add_marker(use, extent, padding);
  }

  [[nodiscard]] std::uint64_t size_of(Type* type) const { return layout_.getTypeAllocSize(type); }
  [[nodiscard]] std::uint64_t extent_of(Type* array) const {
    if (size_of(array) > engine::cached::member_size_mask) return 0;
    return size_of(array) | (innermost_element_of(array)->isIntegerTy(8) ? holds_bytes : 0);
  }

  const llvm::DataLayout& layout_;
  Layouts layouts_;
  bool is_std_array_ = false;
};

} // namespace

void mark_members(llvm::Module& module) {
  MemberMarker marker(module);
  for (llvm::Function& function : module) marker.mark_those_in(function);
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
  const llvm::SmallVector<llvm::CallInst*> calls = all_of_kind<llvm::CallInst>(function);
  for (llvm::CallInst* marker : llvm::reverse(calls)) { // an inner member first
    if (!is_a_member_marker(marker) ||
        !is_used_within(*marker,
                        llvm::cast<llvm::ConstantInt>(marker->getArgOperand(1))->getZExtValue() &
                            engine::cached::member_size_mask))
      continue;
    marker->replaceAllUsesWith(marker->getArgOperand(0));
    marker->eraseFromParent();
  }
}

} // namespace ctlpool::pass
