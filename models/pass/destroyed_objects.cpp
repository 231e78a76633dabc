#include "pass/destroyed_objects.hpp"

#include <set>

#include <llvm/ADT/StringSet.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/algorithm_copies.hpp"
#include "pass/aliasing.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/lifetimes.hpp"
#include "pass/placement_new.hpp"
#include "pass/program.hpp"
#include "pass/source_text.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral has_a_destructor_key = "ctlpool.has_a_destructor";

/// A byte of a scalar that ends only with the whole object. Its other members may be destroyed and
/// made again while it lives.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
std::optional<std::uint64_t> own_byte_of(const llvm::DICompositeType& owner) {
  if (owner.getTag() == llvm::dwarf::DW_TAG_union_type) return std::nullopt;
  for (const llvm::DIDerivedType* part : parts_of(owner)) {
    const llvm::DIType* const type = unqualified(part->getBaseType());
    const auto* const inner = llvm::dyn_cast_or_null<llvm::DICompositeType>(type);
    const std::uint64_t offset = part->getOffsetInBits() / CHAR_BIT;
    if (part->isVirtual()) continue;
    if (inner == nullptr || inner->getTag() == llvm::dwarf::DW_TAG_enumeration_type) return offset;
    const bool is_a_detail =
        is_library_file(owner.getFilename()) && is_library_file(inner->getFilename()) &&
        (inner->getName().starts_with("_") || inner->getName().starts_with("tuple<"));
    if (part->getTag() != llvm::dwarf::DW_TAG_inheritance && !is_a_detail) continue;
    if (const std::optional<std::uint64_t> byte = own_byte_of(*inner)) return offset + *byte;
  }
  return std::nullopt;
}

/// As the demangler gives it. A class that only one file knows has no mangled name in the debug
/// information.
std::string name_of_class_of(const llvm::Function& destructor) {
  const std::string name = llvm::demangle(destructor.getSubprogram()->getLinkageName());
  return name.substr(0, name.rfind("::~"));
}

/// "Ring" for "struct.outer::Ring.3". Such a name has no template arguments.
llvm::StringRef unqualified_name_of(const llvm::StructType& type) {
  const llvm::StringRef name = type.getName().split('.').second.split('.').first;
  return name.contains("::") ? name.rsplit("::").second : name;
}

bool is_of_another_allocator(const llvm::Function& function) {
  return function.getName().contains("_ZNSt16allocator_traitsI") &&
         !function.getName().contains("_ZNSt16allocator_traitsISaI") && function.arg_size() >= 2 &&
         function.getArg(1)->getType()->isPointerTy();
}

const llvm::DIType* first_of(llvm::DITemplateParameterArray parameters) {
  return parameters.empty() ? nullptr : parameters[0]->getType();
}

class DestructionMarker {
public:
  explicit DestructionMarker(llvm::Module& module)
      : module_(module), replaces_new_(llvm::any_of(module, [](const llvm::Function& function) {
          return function.getName().starts_with("model._Znw") && is_the_programs_own(function);
        })) {}

  void mark_ends_in(llvm::Function& function) {
    if (is_a_destructor(function)) note_destructor(function);
    const bool is_own = is_the_programs_own(function);
    const llvm::StringRef name = plain_name_of(function);
    if (!is_own && !is_library_file(file_of(function))) return;
    if (name == "_M_destroy" && function.getName().contains("_ZNSt22_Optional_payload_base")) {
      for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
        end_owned(*exit, function.getArg(0), class_of(function)->getTemplateParams());
    }
    if (!is_own) mark_storage_in(function);
    const bool destroys =
        !is_own && llvm::is_contained({"destroy", "destroy_at", "_Destroy"}, name);
    const bool is_of_a_deque =
        !is_own && !replaces_new_ && function.getName().contains("_ZNSt5deque");
    if (is_of_a_deque && function.getSubprogram()->getName() == "_M_destroy_data")
      end_range_of_a_deque(function);
    // A range is destroyed with its allocator only by these two containers.
    const bool is_of_a_sequence = !is_own && (function.getName().contains("_ZNSt6vector") ||
                                              function.getName().contains("_ZNSt5deque") ||
                                              (name == "_Destroy" && function.arg_size() == 3));
    if (!is_own && !destroys && !is_of_a_sequence) return;
    for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
      const llvm::Function* const callee = call->getCalledFunction();
      if (is_of_a_sequence && callee != nullptr && plain_name_of(*callee) == "destroy" &&
          (is_of_another_allocator(*callee) ||
           (is_of_a_deque && callee->getName().contains("allocator_traitsISaI"))))
        end_owned(*place_after(*call), call->getArgOperand(1),
                  callee->getSubprogram()->getTemplateParams());
      else if (call->arg_size() == 1 && has_bytes_of_its_own(*call) &&
               (is_own ? destroys_in_place(*call) : destroys && may_destroy(*call)))
        end_unowned(*call);
    }
  }

  [[nodiscard]] bool has_ends() const { return has_ends_; }

  void mark_uses_in(llvm::Function& function) {
    for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(function)) {
      if (auto* const store = llvm::dyn_cast<llvm::StoreInst>(user)) mark_write(*store);
      else if (auto* const step = llvm::dyn_cast<llvm::GetElementPtrInst>(user)) mark_step(*step);
      else if (auto* const fill = llvm::dyn_cast<llvm::MemIntrinsic>(user)) mark_fill(*fill);
      else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(user)) mark_call(*call);
    }
    // A temporary or a member of a union may be where another was, with no new-expression.
    if (is_a_constructor(function))
      mark_bytes(*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), begin_in_place,
                 function.getArg(0), function.getArg(0)->getDereferenceableOrNullBytes());
  }

private:
  void note_destructor(const llvm::Function& destructor) {
    const llvm::DICompositeType* const owner = class_of(destructor);
    if (owner == nullptr || !with_a_destructor_.insert(owner).second) return;
    if (!owner->getIdentifier().empty()) tags_of_such_classes_[owner->getIdentifier()] = true;
    else if (is_the_programs_own(destructor))
      names_of_local_classes_.insert("typeinfo name for " + name_of_class_of(destructor));
    if (has_one_file_ && is_the_programs_own(destructor))
      layouts_of_such_classes_.emplace(owner->getName().split('<').first, size_in_bytes(owner));
  }

  bool has_a_destructor(llvm::StringRef tag) {
    const auto [entry, is_new] = tags_of_such_classes_.try_emplace(tag, false);
    if (is_new) entry->second = names_of_local_classes_.contains(llvm::demangle(tag));
    return entry->second;
  }

  /// The one byte of an empty class may be its neighbour's.
  static bool has_bytes_of_its_own(const llvm::CallBase& method) {
    if (size_behind(method, 0) != 1 || method.getCalledFunction() == nullptr)
      return size_behind(method, 0) > 1;
    const llvm::DICompositeType* const owner = class_of(*method.getCalledFunction());
    return owner != nullptr && own_byte_of(*owner);
  }

  static bool may_destroy(const llvm::CallBase& call) {
    return call.isIndirectCall() || calls_a_destructor(call);
  }

  /// As opposed to the end of a variable, a temporary or a member.
  static bool destroys_in_place(const llvm::CallBase& call) {
    if (!may_destroy(call)) return false;
    const Token* const name = token_at(call.getDebugLoc());
    if (name->text == "~" && (name[-1].text == "." || name[-1].text == "->")) return true;
    const llvm::Function& caller = *call.getFunction();
    const llvm::Value* const object = llvm::getUnderlyingObject(call.getArgOperand(0));
    return !call.isIndirectCall() && !is_a_constructor(caller) && !is_a_destructor(caller) &&
           llvm::isa<llvm::LoadInst, llvm::CallBase>(object) &&
           llvm::none_of(object->users(), [](const llvm::User* user) {
             return calls_the_runtimes(user, "operator delete");
           });
  }

  void end_unowned(llvm::CallBase& destruction) {
    const Tags none;
    llvm::Instruction& place = *place_after(destruction);
    mark_bytes(place, end_in_place, destruction.getArgOperand(0), size_behind(destruction, 0),
               &none);
    place.getPrevNode()->setDebugLoc(destruction.getDebugLoc());
    has_ends_ = true;
  }

  /// The element's type is the last parameter.
  void end_owned(llvm::Instruction& place, llvm::Value* element,
                 llvm::DITemplateParameterArray parameters) {
    if (parameters.empty()) return;
    const llvm::DIType* const type = parameters[parameters.size() - 1]->getType();
    const Tags types = types_within(module_, type);
    if (types.empty()) return;
    mark_bytes(place, end_in_place, element, size_in_bytes(type), &types);
    note_owned(type);
  }

  /// It takes two iterators, and does nothing if the elements have no destructor. Only the first
  /// and the last chunk can stay.
  void end_range_of_a_deque(llvm::Function& function) {
    enum Field : std::uint8_t { place, start_of_chunk, end_of_chunk };
    const llvm::DITemplateParameterArray parameters = class_of(function)->getTemplateParams();
    const Tags types =
        types_within(module_, parameters.empty() ? nullptr : parameters[0]->getType());
    if (types.empty()) return;
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function)) {
      CheckBuilder builder(exit);
      const auto read = [&](unsigned iterator, Field field) {
        return builder.CreateLoad(
            builder.getPtrTy(),
            builder.CreateConstGEP1_64(builder.getPtrTy(), function.getArg(iterator), field));
      };
      const auto end = [&](llvm::Value* first, llvm::Value* last) {
        llvm::Value* const size = builder.CreatePtrDiff(builder.getInt8Ty(), last, first);
        builder.check(end_object, {first, size});
        emit_tag_call(*exit, end_in_place, {first, size}, &types);
      };
      llvm::Value* const last = read(2, place);
      llvm::Value* const is_one_chunk =
          builder.CreateICmpEQ(read(1, end_of_chunk), read(2, end_of_chunk));
      end(read(1, place), builder.CreateSelect(is_one_chunk, last, read(1, end_of_chunk)));
      end(builder.CreateSelect(is_one_chunk, last, read(2, start_of_chunk)), last);
    }
    note_owned(parameters[0]->getType());
  }

  /// Storage with no element yet is like that of one that was destroyed. The heap itself knows the
  /// spare capacity of a vector with std::allocator.
  void mark_storage_in(llvm::Function& function) {
    const llvm::StringRef name = plain_name_of(function);
    llvm::Instruction& start = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    if (name == "construct" && is_of_another_allocator(function)) { // which may write nothing
      const std::size_t size =
          size_in_bytes(first_of(function.getSubprogram()->getTemplateParams()));
      if (size != 0) mark_bytes(start, begin_in_place, function.getArg(1), size);
    }
    const bool is_a_chunk = name == "_M_allocate_node" || name == "_M_deallocate_node";
    if ((!is_a_chunk && name != "_M_allocate" && name != "_M_deallocate") ||
        !function.getName().contains(is_a_chunk ? "_ZNSt11_Deque_base" : "_ZNSt12_Vector_base"))
      return;
    const llvm::DITemplateParameterArray parameters = class_of(function)->getTemplateParams();
    const Tags types = types_within(module_, first_of(parameters));
    const bool allocates = name.starts_with("_M_allocate");
    if (types.empty() || function.hasStructRetAttr() ||
        !(allocates ? function.getReturnType() : function.getArg(1)->getType())->isPointerTy())
      return;
    const llvm::DIType& allocator = *parameters[1]->getType();
    const bool is_standard =
        allocator.getName().starts_with("allocator<") && is_library_file(allocator.getFilename());
    if (is_standard && (!is_a_chunk || (!allocates && !replaces_new_))) return;
    const auto size_before = [&](llvm::Instruction& place) {
      constexpr std::size_t usual_chunk = 512;
      CheckBuilder builder(&place);
      const std::size_t element = size_in_bytes(first_of(parameters));
      llvm::Value* count = builder.getInt64(std::max<std::size_t>(usual_chunk / element, 1));
      if (!is_a_chunk) count = function.getArg(function.arg_size() - 1);
      return builder.CreateMul(count, builder.getInt64(element));
    };
    if (!allocates)
      return emit_tag_call(start, begin_in_place, {function.getArg(1), size_before(start)});
    for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
      emit_tag_call(*exit, end_in_place, {exit->getReturnValue(), size_before(*exit)}, &types);
    note_owned(first_of(parameters));
  }

  void note_owned(const llvm::DIType* type) { // NOLINT(misc-no-recursion): as deep as the type
    has_ends_ = has_owned_ends_ = true;
    const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(type));
    if (whole == nullptr || !owned_classes_.insert(whole).second) return;
    for (const llvm::DIDerivedType* part : parts_of(*whole)) note_owned(part->getBaseType());
  }

  void mark_write(llvm::StoreInst& store) {
    const llvm::StringRef base = base_type_of(store);
    // A wider access with the tag of a character is to a union, or is meant to alias.
    if (base.empty() || store.isAtomic() ||
        llvm::isa<llvm::AllocaInst>(store.getPointerOperand()) ||
        (base == "omnipotent char" && !store.getValueOperand()->getType()->isIntegerTy(CHAR_BIT)))
      return;
    const bool is_to_a_member =
        has_a_destructor(base) || (base != "omnipotent char" && is_in_a_member_array(store));
    add_to_description(store, engine::cached::writes_for_the_program |
                                  (is_to_a_member ? engine::cached::writes_to_a_member : 0));
  }

  /// The tag of an element does not name the class around its array, but its address does. An
  /// array of bytes does not count, since what was destroyed may have been inside it.
  [[nodiscard]] bool is_in_a_member_array(const llvm::StoreInst& store) const {
    for (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(store.getPointerOperand());
         step != nullptr;
         step = llvm::dyn_cast<llvm::GetElementPtrInst>(step->getPointerOperand())) {
      if (step->getNumIndices() != 2) return false;
      if (enters_such_a_class(*step)) return true;
    }
    return false;
  }

  [[nodiscard]] bool enters_such_a_class(const llvm::GetElementPtrInst& step) const {
    auto* const owner = llvm::dyn_cast<llvm::StructType>(step.getSourceElementType());
    return owner != nullptr && owner->hasName() &&
           layouts_of_such_classes_.contains(
               {unqualified_name_of(*owner), step.getDataLayout().getTypeAllocSize(owner)});
  }

  void mark_step(llvm::GetElementPtrInst& step) const {
    if (step.getNumIndices() == 2 && enters_such_a_class(step))
      step.setMetadata(has_a_destructor_key, llvm::MDNode::get(step.getContext(), {}));
  }

  static void check_before(llvm::Instruction& use, llvm::Value* object, std::uint64_t offset,
                           std::uint64_t size, bool if_owned) {
    CheckBuilder builder(&use);
    if (offset != 0) object = builder.CreateConstGEP1_64(builder.getInt8Ty(), object, offset);
    emit_tag_call(use, check_object,
                  {object, builder.getInt64(size), builder.getInt32(if_owned ? 1 : 0)});
  }

  /// That includes the assignment of a structure.
  void mark_fill(llvm::MemIntrinsic& fill) const {
    if (llvm::isa<llvm::AllocaInst>(fill.getRawDest())) return;
    const llvm::Function& function = *fill.getFunction();
    if (!is_the_programs_own(function)) mark_assignment_by_an_algorithm(fill);
    if (!has_owned_ends_) return;
    CheckBuilder builder(&fill);
    emit_tag_call(fill, check_object, {fill.getRawDest(), fill.getLength(), builder.getInt32(1)});
    // An algorithm writes whole elements, and the first or the last is the one to be missing.
    const llvm::StringRef name = plain_name_of(function);
    if (llvm::isa<llvm::MemCpyInst>(fill) || is_the_programs_own(function) ||
        (!name.starts_with("__copy_m") && name != "__fill_a1"))
      return;
    const std::size_t size = size_in_bytes(first_of(function.getSubprogram()->getTemplateParams()));
    check_before(fill, fill.getRawDest(), 0, size, true);
    check_before(fill,
                 builder.CreatePtrAdd(fill.getRawDest(),
                                      builder.CreateSub(fill.getLength(), builder.getInt64(size))),
                 0, size, true);
  }

  /// A trivial assignment is a copy of bytes, so only the template's arguments show its class.
  void mark_assignment_by_an_algorithm(llvm::MemIntrinsic& copy) const {
    const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
    if (length == nullptr) return;
    for (const auto* parameter : copy.getFunction()->getSubprogram()->getTemplateParams()) {
      const llvm::DIType* type = unqualified(parameter->getType());
      if (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_pointer_type)
        type = unqualified(llvm::cast<llvm::DIDerivedType>(type)->getBaseType());
      const auto* const owner = llvm::dyn_cast_or_null<llvm::DICompositeType>(type);
      if (!with_a_destructor_.contains(owner)) continue;
      const std::optional<std::uint64_t> byte = own_byte_of(*owner);
      if (byte && *byte < length->getZExtValue() && length->getZExtValue() <= size_in_bytes(owner))
        return check_before(copy, copy.getRawDest(), *byte, 1, false);
    }
  }

  void mark_call(llvm::CallBase& call) {
    const llvm::Function* const callee = call.getCalledFunction();
    const llvm::DICompositeType* const owner = callee != nullptr ? class_of(*callee) : nullptr;
    const unsigned self = call.hasStructRetAttr() ? 1 : 0;
    if (owner == nullptr || is_a_constructor(*callee) || self >= call.arg_size() ||
        call.getParamDereferenceableOrNullBytes(self) == 0)
      return;
    const auto byte = with_a_destructor_.contains(owner) ? own_byte_of(*owner) : std::nullopt;
    if (byte) check_before(call, call.getArgOperand(self), *byte, 1, false);
    else if (owned_classes_.contains(owner) && !parts_of(*owner).empty())
      check_before(call, call.getArgOperand(self), 0, size_behind(call, self), true);
  }

  llvm::Module& module_;
  bool replaces_new_; // so that a deque's storage goes back to the program
  /// The linker gives one name to the structures of different files that have one layout.
  bool has_one_file_ = llvm::count_if(module_.debug_compile_units(), [](const auto* unit) {
                         return !is_library_file(unit->getFilename());
                       }) == 1;
  bool has_ends_ = false;
  bool has_owned_ends_ = false;
  llvm::DenseSet<const llvm::DICompositeType*> with_a_destructor_;
  llvm::StringMap<bool> tags_of_such_classes_;
  llvm::StringSet<> names_of_local_classes_;
  std::set<std::pair<llvm::StringRef, std::uint64_t>> layouts_of_such_classes_; // a name and a size
  /// The elements of the library's storage, and their parts.
  llvm::DenseSet<const llvm::DICompositeType*> owned_classes_;
};

} // namespace

bool is_in_a_class_with_a_destructor(const llvm::Value* member) {
  const auto* const step = llvm::dyn_cast<llvm::Instruction>(member);
  return step != nullptr && step->getMetadata(has_a_destructor_key) != nullptr;
}

void mark_destroyed_objects(llvm::Module& module) {
  DestructionMarker marker(module);
  for (llvm::Function& function : module) {
    if (is_compiled_with_the_program(function)) marker.mark_ends_in(function);
  }
  if (!marker.has_ends()) return;
  for (llvm::Function* algorithm : copy_assigning_algorithms(module))
    marker.mark_uses_in(*algorithm);
  for (llvm::Function& function : module) {
    if (is_the_programs_own(function)) marker.mark_uses_in(function);
  }
}

} // namespace ctlpool::pass
