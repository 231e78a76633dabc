#include "pass/destroyed_objects.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/algorithm_copies.hpp"
#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/definedness.hpp"
#include "pass/notes.hpp"
#include "pass/object_ends.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::Demand;

constexpr llvm::StringLiteral has_a_destructor_key = "ctlpool.has_a_destructor";

/// It takes long, and few programs need it.
void add_derived_classes(const llvm::Module& module, EndedTypes& ended) {
  llvm::DebugInfoFinder finder;
  finder.processModule(module);
  for (const llvm::Function& function : module) {
    if (!is_the_programs_own(function)) continue;
    for (const llvm::DINode* node : function.getSubprogram()->getRetainedNodes()) {
      if (const auto* const local = llvm::dyn_cast<llvm::DILocalVariable>(node))
        finder.processVariable(module, local);
    }
  }
  for (const llvm::DIType* type : finder.types()) ended.add_if_derived(type);
}

bool is_of_the_c_library(const llvm::Function& function) {
  return !function.isDeclaration() && file_of(function).starts_with(support::checker_prefix) &&
         llvm::any_of(std::array{"/libc.cpp", "/strings.cpp", "/scanning.cpp"},
                      [&](const char* file) { return file_of(function).ends_with(file); });
}

class UseMarker {
public:
  explicit UseMarker(EndedTypes& ended) : ended_(ended) {}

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
  void mark_write(llvm::StoreInst& store) {
    const llvm::StringRef base = base_type_of(store);
    if (base.empty() || store.isAtomic() || !is_compiled_with_the_program(*store.getFunction()) ||
        !may_have_ended(store.getPointerOperand()))
      return;
    // The tag of a character is also that of a union's member, which may be a new object.
    const bool is_to_a_member =
        ended_.has_tag(base) || (base != "omnipotent char" && is_in_a_member(store));
    add_to_description(store, engine::cached::writes_for_the_program |
                                  (is_to_a_member ? engine::cached::writes_to_a_member : 0));
  }

  [[nodiscard]] bool may_have_ended(const llvm::Value* address) const {
    return !llvm::isa<llvm::AllocaInst>(address) ||
           ended_.has(unqualified(type_of_variable(address))) ||
           llvm::any_of(address->users(),
                        [](const llvm::User* user) { return is_a_call_of(user, end_in_place); });
  }

  /// A tag names neither a local class nor the class around an array, but the address does. An
  /// array of bytes does not count, since what was destroyed may have been inside it.
  [[nodiscard]] bool is_in_a_member(const llvm::StoreInst& store) const {
    const std::optional<Note> access = note_on(store, NoteKind::access);
    if (access && ended_.has(access->owner)) return true;
    for (const auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(store.getPointerOperand());
         step != nullptr;
         step = llvm::dyn_cast<llvm::GetElementPtrInst>(step->getPointerOperand())) {
      if (step->getNumIndices() != 2) return false;
      // A step only has its member's name and offset, which another class may share.
      if ((!access || step != store.getPointerOperand()) && ended_.has_member(*step)) return true;
    }
    return false;
  }

  void mark_step(llvm::GetElementPtrInst& step) const {
    if (ended_.has_member(step))
      step.setMetadata(has_a_destructor_key, llvm::MDNode::get(step.getContext(), {}));
  }

  static void check_before(llvm::Instruction& use, llvm::Value* object, std::uint64_t offset,
                           std::uint64_t size, Demand demand) {
    CheckBuilder builder(&use);
    if (offset != 0) object = builder.CreateConstGEP1_64(builder.getInt8Ty(), object, offset);
    demand_of_bytes(use, object, builder.getInt64(size), demand);
  }

  /// That includes the assignment of a structure.
  void mark_fill(llvm::MemIntrinsic& fill) {
    const bool is_own = is_the_programs_own(*fill.getFunction());
    if (is_own && (fills_a_scalar_member(fill) || assigns_such_a_class(fill)))
      return demand_of_bytes(fill, fill.getRawDest(), fill.getLength(), Demand::an_object);
    if (llvm::isa<llvm::AllocaInst>(fill.getRawDest())) return;
    if (!is_own) mark_assignment_by_an_algorithm(fill);
    if (ended_.has_owned_ends)
      demand_of_bytes(fill, fill.getRawDest(), fill.getLength(), Demand::an_element);
  }

  [[nodiscard]] bool fills_a_scalar_member(const llvm::MemIntrinsic& fill) const {
    const auto* const member = llvm::dyn_cast<llvm::GetElementPtrInst>(fill.getRawDest());
    return member != nullptr && !member->getResultElementType()->isAggregateType() &&
           ended_.has_member(*member);
  }

  /// Unlike memcpy, an assignment makes no new object, unless it is to a member of a union.
  [[nodiscard]] bool assigns_such_a_class(const llvm::MemIntrinsic& copy) const {
    const std::optional<Note> target = note_on(copy, NoteKind::assigned);
    return target && ended_.has(target->type);
  }

  /// A trivial assignment is a copy of bytes, so only the template's arguments show its class.
  void mark_assignment_by_an_algorithm(llvm::MemIntrinsic& copy) const {
    const auto* const length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
    for (const auto* parameter : copy.getFunction()->getSubprogram()->getTemplateParams()) {
      const llvm::DIType* type = unqualified(parameter->getType());
      if (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_pointer_type)
        type = unqualified(llvm::cast<llvm::DIDerivedType>(type)->getBaseType());
      if (!ended_.has(type)) continue;
      if (llvm::isa<llvm::MemMoveInst>(copy) && size_in_bytes(type) > 1) // of a whole range
        return check_before(copy, copy.getRawDest(), 0, data_size_of(type), Demand::an_object);
      const llvm::DICompositeType* const owner = as_a_class(type);
      const auto byte = owner != nullptr ? ended_.own_byte_of(*owner) : std::nullopt;
      if (byte && length != nullptr && *byte < length->getZExtValue() &&
          length->getZExtValue() <= size_in_bytes(owner))
        return check_before(copy, copy.getRawDest(), *byte, 1, Demand::an_object);
    }
  }

  /// Code that the checker does not see is taken to use what it is given a reference to.
  static void mark_unseen_uses(llvm::CallBase& call) {
    const bool formats = call.getCalledOperand()->getName() == "ctlpool_format";
    if (formats || stream_input_of(call) == StreamInput::text) { // into a buffer with a size
      const unsigned buffer = formats ? 0 : 1;
      CheckBuilder builder(&call);
      llvm::Value* const first_byte = builder.CreateZExt(
          builder.CreateIsNotNull(call.getArgOperand(buffer + 1)), builder.getInt64Ty());
      return demand_of_bytes(call, call.getArgOperand(buffer), first_byte, Demand::an_element);
    }
    for (unsigned index = 0; index < call.arg_size(); ++index) {
      if (const std::uint64_t size = call.getParamDereferenceableBytes(index); size > 1)
        check_before(call, call.getArgOperand(index), 0, size, Demand::an_element);
    }
  }

  void mark_call(llvm::CallBase& call) const {
    const llvm::Function* const callee = call.getCalledFunction();
    if (callee != nullptr && callee->isDeclaration() && ended_.has_owned_ends)
      return mark_unseen_uses(call);
    const llvm::DICompositeType* const owner = callee != nullptr ? class_of(*callee) : nullptr;
    const unsigned self = call.hasStructRetAttr() ? 1 : 0;
    if (owner == nullptr || is_a_constructor(*callee) || self >= call.arg_size() ||
        call.getParamDereferenceableOrNullBytes(self) == 0)
      return;
    const auto byte = ended_.has(owner) ? ended_.own_byte_of(*owner) : std::nullopt;
    if (byte) return check_before(call, call.getArgOperand(self), *byte, 1, Demand::an_object);
    if (const Tags ends = ended_.ends_that_reach(*owner); !ends.empty())
      mark_bytes(call, check_class, call.getArgOperand(self), 1, &ends);
    else if (ended_.owns(owner) && !parts_of(*owner).empty())
      check_before(call, call.getArgOperand(self), 0, size_behind(call, self), Demand::an_element);
  }

  EndedTypes& ended_;
};

} // namespace

void demand_of_bytes(llvm::Instruction& use, llvm::Value* address, llvm::Value* size,
                     Demand demand) {
  emit_tag_call(use, check_object, {address, size, CheckBuilder(&use).number(demand)});
}

bool is_in_a_class_with_a_destructor(const llvm::Value* member) {
  const auto* const step = llvm::dyn_cast<llvm::Instruction>(member);
  return step != nullptr && step->getMetadata(has_a_destructor_key) != nullptr;
}

llvm::SmallVector<llvm::Function*> mark_destroyed_objects(llvm::Module& module) {
  EndedTypes ended(module);
  for (llvm::Function& function : module) {
    if (!is_compiled_with_the_program(function)) continue;
    mark_calls_of_destructors(function, ended);
    if (is_library_file(file_of(function))) mark_ends_of_elements(function, ended);
    if (is_the_programs_own(function)) mark_plain_ends(function, ended);
  }
  if (!ended.has_ends) return {};
  if (ended.may_lack_derived_classes) add_derived_classes(module, ended);
  llvm::SmallVector<llvm::Function*> users = copy_assigning_algorithms(module);
  for (llvm::Function& function : module) {
    if (is_the_programs_own(function) || is_of_the_c_library(function)) users.push_back(&function);
  }
  for (llvm::Function* function : users) UseMarker(ended).mark_uses_in(*function);
  if (!ended.has_spare_storage) users.clear();
  return users;
}

} // namespace ctlpool::pass
