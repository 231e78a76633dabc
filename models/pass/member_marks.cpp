// Which addresses stand for a member, while the code is still as clang wrote it.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>

#include "engine/cached/abi/memory_abi.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/destroyed_objects.hpp"
#include "pass/faults.hpp"
#include "pass/members.hpp"
#include "pass/named_arrays.hpp"
#include "pass/null_uses.hpp"
#include "pass/program.hpp"
#include "pass/seals.hpp"
#include "pass/tag_maps.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::bytes_may_pass;
using engine::cached::holds_bytes;
using engine::cached::may_be_the_whole;
using llvm::Type;
using llvm::Value;

constexpr std::int64_t has_a_fixed_size = -1;
constexpr llvm::StringLiteral construct_globals = "model.ctlpool_construct_globals";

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

/// Whether the address goes into what is declared as a pointer to plain char.
bool is_taken_as_text(const llvm::Use& use) {
  const llvm::DIBasicType* const target = declared_target_of(use);
  return target != nullptr && target->getName() == "char";
}

/// The type of the row, if the address is that of a row of a matrix. A pointer into the first is
/// the usual way to walk all of them, and one just past the last is the end of that walk.
llvm::ArrayType* later_row_at(const Value* address) {
  const auto* const step = llvm::dyn_cast<llvm::GEPOperator>(address);
  if (step == nullptr || field_named_by(step)) return nullptr;
  const auto* const matrix = step->getNumIndices() == 2
                                 ? llvm::dyn_cast<llvm::ArrayType>(step->getSourceElementType())
                                 : nullptr;
  const auto* const index =
      llvm::dyn_cast<llvm::ConstantInt>(step->getOperand(step->getNumOperands() - 1));
  if (index != nullptr &&
      (index->isZero() || (matrix != nullptr && index->equalsInt(matrix->getNumElements()))))
    return nullptr;
  return llvm::dyn_cast<llvm::ArrayType>(step->getResultElementType());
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

llvm::CallInst* emit_marker(llvm::Instruction& before, Value* address, Value* extent,
                            std::int64_t padding) {
  llvm::IRBuilder<> builder(&before);
  llvm::CallInst* const marker = emit(
      builder, member_marker, {address, extent, builder.getInt64(padding)}, address->getType());
  marker->getCalledFunction()->setDoesNotAccessMemory();
  marker->getCalledFunction()->setWillReturn();
  return marker;
}

void add_marker(llvm::Use& use, std::uint64_t extent, std::int64_t padding) {
  use.set(emit_marker(*place_of(use), use,
                      llvm::ConstantInt::get(Type::getInt64Ty(use->getContext()), extent),
                      padding));
}

bool is_more_than_accessed(const Value& address) {
  return llvm::any_of(address.uses(), [](const llvm::Use& use) {
    return is_used_as_a_pointer(use) ||
           llvm::isa<llvm::MemIntrinsic, llvm::ReturnInst>(use.getUser());
  });
}

/// Empty unless the call is to a method of std::string.
llvm::StringRef string_method_called_by(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr ||
      !callee->getName().contains("St7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE") ||
      !callee->getName().starts_with("model._ZN") || class_of(*callee) == nullptr ||
      !class_of(*callee)->getName().starts_with("basic_string<"))
    return "";
  return plain_name_of(*callee);
}

/// The characters of a short string lie within the string, and a long one has room to spare. So a
/// pointer to them gets the bounds of the characters and their final zero.
Value* with_bounds_of_characters(llvm::Instruction& next, Value* string, Value* pointer) {
  using namespace engine::cached;
  CheckBuilder builder(&next);
  Value* const first = builder.CreateLoad(builder.getPtrTy(), string);
  Value* const length = builder.CreateLoad( // it follows the pointer to the characters
      builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getPtrTy(), string, 1));
  Value* const is_short = builder.CreateICmpEQ(
      first, builder.CreateConstGEP1_64(builder.getInt8Ty(), string, offset_of_short_characters));
  Value* const flags = builder.CreateSelect(
      is_short, builder.getInt64(holds_bytes + of_a_string + of_a_short_string + 1),
      builder.getInt64(holds_bytes + of_a_string + 1));
  Value* const extent =
      builder.CreateSelect(builder.CreateICmpULT(length, builder.getInt64(member_size_mask)),
                           builder.CreateAdd(length, flags), builder.getInt64(0));
  Value* const index = builder.CreatePtrDiff(builder.getInt8Ty(), pointer, first);
  Value* const start = builder.CreatePtrAdd(pointer, builder.CreateNeg(index));
  return builder.CreatePtrAdd(emit_marker(next, start, extent, has_a_fixed_size), index);
}

/// An iterator comes back as a pointer, and a string_view as a length and a pointer.
void mark_characters(llvm::CallBase& call) {
  const llvm::StringRef method = string_method_called_by(call);
  const bool is_a_view = method == "operator basic_string_view";
  if (!is_a_view && !(is_more_than_accessed(call) &&
                      llvm::is_contained({"data", "c_str", "operator[]", "at", "front", "back",
                                          "begin", "cbegin", "end", "cend"},
                                         method)))
    return;
  const auto uses = llvm::to_vector(llvm::make_pointer_range(call.uses()));
  llvm::Instruction& next = *place_after(call);
  llvm::IRBuilder<> builder(&next);
  Value* marked = with_bounds_of_characters(
      next, call.getArgOperand(0), is_a_view ? builder.CreateExtractValue(&call, 1) : &call);
  if (is_a_view) marked = builder.CreateInsertValue(&call, marked, 1);
  for (llvm::Use* use : uses) use->set(marked);
}

class MemberMarker {
public:
  explicit MemberMarker(llvm::Module& module) : layout_(module.getDataLayout()), layouts_(module) {}

  void mark_those_in(llvm::Function& function) {
    is_std_array_ = is_library_file(file_of(function));
    if (is_std_array_ && !file_of(function).ends_with("/array")) return;
    const NamedArrays named(function);
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      if (is_a_tag_marker(user) || is_a_seal(user)) continue;
      for (llvm::Use& use : user->operands()) {
        if (const std::optional<NamedArray> array = named.at(use))
          pass_through_marker(use, extent_of(*array));
        else mark(use);
      }
    }
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) mark_characters(*call);
    if (!is_the_programs_own(function)) return;
    for (llvm::MemCpyInst* copy : all_of_kind<llvm::MemCpyInst>(function)) {
      auto* const value = llvm::dyn_cast<llvm::GlobalVariable>(copy->getRawSource());
      if (value != nullptr && value->getName().starts_with("__const."))
        store_again(named_arrays_in(*value, token_at(copy->getDebugLoc())), copy->getRawDest(),
                    *copy->getNextNode());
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
      store_again(named_arrays_in(global, name + 1), &global,
                  global.getParent()->getFunction(construct_globals)->getEntryBlock().front());
  }

private:
  /// A constant initialiser gives its pointers no bounds.
  void store_again(llvm::ArrayRef<InitialPointer> pointers, Value* variable,
                   llvm::Instruction& before) const {
    llvm::IRBuilder<> builder(&before);
    for (const InitialPointer& pointer : pointers) {
      llvm::StoreInst* const store = builder.CreateAlignedStore(
          pointer.value, builder.CreateConstGEP1_64(builder.getInt8Ty(), variable, pointer.offset),
          llvm::Align());
      pass_through_marker(store->getOperandUse(0), extent_of(pointer.array));
    }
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
    if (llvm::ArrayType* const row = later_row_at(use)) return mark_row(use, row);
    const std::optional<Field> field = field_named_by(use);
    if (field && field->type()->isArrayTy()) return mark_array(use, *field);
    if (field && !field->type()->isAggregateType()) {
      if (size_of(field->type()) > 1 && is_used_as_a_pointer(use))
        pass_through_marker(
            use, size_of(field->type()) | bytes_may_pass |
                     (is_in_a_class_with_a_destructor(use) ? engine::cached::needs_its_object : 0));
    } else if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(use)) {
      mark_leading_array(use, global->getValueType());
    } else if (field && llvm::isa<llvm::Constant>(use)) {
      mark_leading_array(use, field->type());
    }
  }

  /// An element that is accessed on the spot has its index tested instead.
  void mark_row(llvm::Use& use, llvm::ArrayType* row) {
    const auto* const element = llvm::dyn_cast<llvm::GetElementPtrInst>(use.getUser());
    if (element != nullptr && element->getSourceElementType() == row &&
        element->getNumIndices() == 2 && is_more_than_accessed(*element))
      pass_through_marker(use, extent_of(row) | engine::cached::of_a_row);
  }

  /// Clang writes the same constant for a row and for its first element.
  void mark_row_of_a_global(llvm::Use& use) {
    llvm::ArrayType* const row = later_row_at(use);
    if (row == nullptr) return;
    const llvm::DIBasicType* const target = declared_target_of(use);
    if (target == nullptr) return mark_row(use, row);
    if (target->getSizeInBits() == layout_.getTypeAllocSizeInBits(row->getElementType()))
      pass_through_marker(use, extent_of(row) | engine::cached::of_a_row);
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
    const bool counts_bytes = step != nullptr && step->getSourceElementType()->isIntegerTy(8) &&
                              !step->hasAllConstantIndices();
    if (const auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(use.getUser())) {
      mark_unless_whole_members(use, extent_of(first), fill->getLength(), boundaries);
    } else if ((step != nullptr && step->getSourceElementType() == first) ||
               (is_bytes && call != nullptr && is_taken_as_text(use) &&
                llvm::none_of(call->args(), is_a_boundary))) {
      pass_through_marker(use, extent_of(first));
    } else if (is_bytes && call == nullptr && (is_taken_as_text(use) || counts_bytes)) {
      pass_through_marker(use, extent_of(first) | may_be_the_whole);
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
    return extent_of(NamedArray{size_of(array), innermost_element_of(array)->isIntegerTy(8)});
  }
  static std::uint64_t extent_of(NamedArray array) {
    if (array.size > engine::cached::member_size_mask) return 0;
    return array.size | (array.is_of_bytes ? holds_bytes : 0);
  }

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
        if (is_a_write_for_the_program(*user))
          add_to_description(*llvm::cast<llvm::StoreInst>(user),
                             engine::cached::writes_to_a_member);
      }
    }
    marker->replaceAllUsesWith(marker->getArgOperand(0));
    marker->eraseFromParent();
  }
  unseal_unwritten_locals(function);
}

} // namespace ctlpool::pass
