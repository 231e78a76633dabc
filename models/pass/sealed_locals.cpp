// The seals of local variables, parameters and results.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/EscapeEnumerator.h>

#include "pass/declarations.hpp"
#include "pass/faults.hpp"
#include "pass/later_statements.hpp"
#include "pass/lifetimes.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"
#include "pass/seals.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

/// Of the variable's address, and of those of its parts.
llvm::SmallVector<const llvm::Use*> uses_within(const llvm::Value& local) {
  llvm::SmallVector<const llvm::Use*> uses;
  for (llvm::SmallVector<const llvm::Value*> addresses{&local}; !addresses.empty();) {
    for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
      if (llvm::isa<llvm::GetElementPtrInst>(use.getUser())) addresses.push_back(use.getUser());
      else if (!llvm::isa<llvm::LifetimeIntrinsic>(use.getUser()) &&
               !is_a_tag_marker(use.getUser()) && !ends_an_object(use.getUser()))
        uses.push_back(&use);
    }
  }
  return uses;
}

bool is_a_read(const llvm::Use& use) {
  return llvm::isa<llvm::LoadInst>(use.getUser()) ||
         (llvm::isa<llvm::MemTransferInst>(use.getUser()) && use.getOperandNo() == 1);
}

bool is_a_write(const llvm::Use& use) {
  return (llvm::isa<llvm::StoreInst>(use.getUser()) && use.getOperandNo() == 1) ||
         (llvm::isa<llvm::MemIntrinsic>(use.getUser()) && use.getOperandNo() == 0);
}

/// That of an array is a loop.
bool leads_to_a_destructor(const llvm::Use& use) {
  const auto destroys = [](const llvm::Use* use) {
    const auto* const call = llvm::dyn_cast<llvm::CallBase>(use->getUser());
    return call != nullptr && use->getOperandNo() == 0 && calls_a_destructor(*call);
  };
  return llvm::isa<llvm::PHINode>(use.getUser())
             ? llvm::any_of(uses_within(*use.getUser()), destroys)
             : destroys(&use);
}

void unseal_for_destructors(llvm::AllocaInst& local) {
  for (const llvm::Use* use : uses_within(local)) {
    if (leads_to_a_destructor(*use)) emit_tag_call(*place_of(*use), unseal_variable, {&local});
  }
}

/// As clang's code for an initialiser may use the address. That includes a loop over an array.
bool may_initialise(const llvm::Use& use, const llvm::AllocaInst& local) {
  if (const auto* const store = llvm::dyn_cast<llvm::StoreInst>(use.getUser()))
    return llvm::getUnderlyingObject(store->getPointerOperand()) == &local;
  if (llvm::isa<llvm::MemIntrinsic>(use.getUser())) return use.getOperandNo() == 0;
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser()))
    return call->hasStructRetAttr() && use.getOperandNo() == 0;
  return llvm::isa<llvm::PHINode, llvm::ICmpInst>(use.getUser());
}

bool ends_the_initialiser(const llvm::Instruction& write, const llvm::AllocaInst& local) {
  if (write.hasMetadata(llvm::LLVMContext::MD_annotation)) return false; // -ftrivial-auto-var-init
  const auto* const copy = llvm::dyn_cast<llvm::MemCpyInst>(&write);
  const auto* const size =
      copy != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(copy->getLength()) : nullptr;
  return local.getAllocatedType()->isSingleValueType() ||
         (size != nullptr &&
          size->getZExtValue() == *local.getAllocationSize(local.getDataLayout()));
}

/// For a variable with no constructor. Clang lays out its code in the order of the source, so the
/// initialiser comes first.
void seal_after_first_writes(llvm::AllocaInst& local, const Tags& const_bytes) {
  llvm::DenseMap<const llvm::User*, const llvm::Use*> uses;
  for (const llvm::Use* use : uses_within(local)) uses[use->getUser()] = use;
  bool has_its_value = false;
  bool has_begun = false;
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(*local.getFunction())) {
    const llvm::Use* const use = uses.lookup(user);
    if (use == nullptr) continue;
    if (!has_its_value && may_initialise(*use, local)) {
      has_begun = true;
      has_its_value = ends_the_initialiser(*user, local);
    } else if (has_begun) {
      has_its_value = true;
      if (!is_a_read(*use)) seal_before(*place_of(*use), local, const_bytes);
    }
  }
}

/// Another object may take the place of one that only has const members, so it is sealed just once.
bool is_wholly_const(const Tags& bytes) {
  return llvm::is_contained(bytes, engine::cached::is_const_byte);
}

void seal_within(const LaterStatements& later, llvm::AllocaInst& local, const Tags& const_bytes) {
  bool may_have_escaped = !is_wholly_const(const_bytes);
  for (const llvm::Use* use : uses_within(local)) {
    if (!is_wholly_const(const_bytes)) break;
    const auto& user = *llvm::cast<llvm::Instruction>(use->getUser());
    if (is_a_read(*use) || llvm::isa<llvm::ICmpInst>(user) || leads_to_a_destructor(*use)) continue;
    if (later.have(user)) seal_before(*place_of(*use), local, const_bytes);
    else may_have_escaped |= !is_a_write(*use);
  }
  // Its constructor may have kept `this`.
  if (llvm::Instruction* const first =
          may_have_escaped ? later.start_in(*local.getFunction()) : nullptr)
    seal_before(*first, local, const_bytes);
  unseal_for_destructors(local);
}

bool may_have_a_constructor(const llvm::DILocalVariable& variable) {
  const llvm::DIType* const type = element_of(variable.getType());
  return is_of_cpp(*variable.getScope()->getSubprogram()->getUnit()) &&
         llvm::isa_and_nonnull<llvm::DICompositeType>(type) &&
         type->getTag() != llvm::dwarf::DW_TAG_enumeration_type;
}

void seal_local(llvm::AllocaInst& local, ConstBytes& const_bytes) {
  const llvm::Function& function = *local.getFunction();
  const llvm::DILocalVariable* const variable = declaration_of(local);
  if (variable == nullptr) return;
  // One with no marked lifetime may share its place with the result, with its next round, or with
  // the rest of a coroutine's frame.
  if (markers_of(local, llvm::Intrinsic::lifetime_start).empty() &&
      (!variable->isParameter() || function.isPresplitCoroutine()))
    return;
  const bool reads_the_text =
      is_the_programs_own(function) && !local.getAllocatedType()->isSingleValueType();
  if (may_have_a_constructor(*variable) && !reads_the_text) return;
  const Tags& bytes = const_bytes.of(variable->getType());
  if (bytes.empty()) return;
  if (reads_the_text && !(function.isPresplitCoroutine() && variable->isParameter())) {
    if (const LaterStatements later(local); later.are_known())
      return seal_within(later, local, bytes);
  }
  if (!may_have_a_constructor(*variable)) seal_after_first_writes(local, bytes);
}

/// The place of a function's result is const only while this variable is in it.
void seal_returned_variable(llvm::Function& function, llvm::Value& place,
                            const llvm::DILocalVariable* variable, ConstBytes& const_bytes) {
  if (variable == nullptr || variable->isParameter()) return;
  const Tags& bytes = const_bytes.of(variable->getType());
  if (bytes.empty()) return;
  const LaterStatements later(*variable);
  const auto uses = uses_within(place);
  const auto may_change_it = [&](const llvm::Use* use) {
    return !is_a_read(*use) && !leads_to_a_destructor(*use) &&
           later.have(*llvm::cast<llvm::Instruction>(use->getUser()));
  };
  const auto may_keep_it = [](const llvm::Use* use) {
    return !is_a_read(*use) && !is_a_write(*use);
  };
  llvm::Instruction* const first = later.are_known() ? later.start_in(function) : nullptr;
  if (first == nullptr || (llvm::none_of(uses, may_change_it) && llvm::none_of(uses, may_keep_it)))
    return;
  emit_tag_call(*first, seal_result, {&place}, &bytes);
  for (const llvm::Use* use : uses) {
    if (!is_a_read(*use) && !may_change_it(use))
      mark_bytes(*place_of(*use), unseal_result, &place, bytes.size());
    else if (may_change_it(use) && is_wholly_const(bytes))
      emit_tag_call(*place_of(*use), seal_result, {&place}, &bytes);
  }
  if (llvm::isa<llvm::AllocaInst>(place)) return; // it ends with the function
  for (llvm::LandingPadInst* pad : all_of_kind<llvm::LandingPadInst>(function))
    pad->setCleanup(true);
  for (llvm::EscapeEnumerator exits(function); llvm::IRBuilder<>* const exit = exits.Next();)
    mark_bytes(*exit->GetInsertPoint(), unseal_result, &place, bytes.size());
}

/// A small result is a local variable, which is read to be returned in registers.
void seal_result_of(llvm::Function& function, ConstBytes& const_bytes) {
  if (!is_the_programs_own(function) || function.isPresplitCoroutine()) return;
  if (function.hasStructRetAttr())
    return seal_returned_variable(function, *function.getArg(0),
                                  declaration_of(*function.getArg(0)), const_bytes);
  auto* const first = llvm::dyn_cast<llvm::AllocaInst>(&function.getEntryBlock().front());
  if (first != nullptr && !function.getReturnType()->isVoidTy() &&
      markers_of(*first, llvm::Intrinsic::lifetime_start).empty())
    seal_returned_variable(function, *first, declaration_of(*first), const_bytes);
}

/// An argument with a destructor is a temporary of the caller's, which also destroys it.
void seal_arguments(llvm::CallBase& call, ConstBytes& const_bytes) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !is_the_programs_own(*callee) || callee->isPresplitCoroutine() ||
      call.getFunction()->isPresplitCoroutine())
    return;
  for (const auto& [parameter, argument] : llvm::zip(callee->args(), call.args())) {
    const llvm::DILocalVariable* const variable = declaration_of(parameter);
    auto* const temporary = llvm::dyn_cast<llvm::AllocaInst>(argument);
    if (variable == nullptr || !variable->isParameter() || temporary == nullptr ||
        const_bytes.of(variable->getType()).empty() ||
        llvm::none_of(uses_within(*temporary),
                      [](const llvm::Use* use) { return leads_to_a_destructor(*use); }))
      continue;
    seal_before(call, *temporary, const_bytes.of(variable->getType()));
    unseal_for_destructors(*temporary);
  }
}

/// A temporary, a thread-local variable, or a local that is made again. Storage with no marked
/// lifetime may get its next object unannounced.
void seal_constructed(llvm::CallBase& call, ConstBytes& const_bytes) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !is_a_constructor(*callee) || !is_the_programs_own(*call.getFunction()))
    return;
  llvm::Value& object = *call.getArgOperand(0);
  llvm::Type* type = nullptr;
  if (auto* const local = llvm::dyn_cast<llvm::AllocaInst>(&object);
      local != nullptr && !markers_of(*local, llvm::Intrinsic::lifetime_start).empty())
    type = local->getAllocatedType();
  const auto* const lookup = llvm::dyn_cast<llvm::IntrinsicInst>(&object);
  if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(
          lookup != nullptr ? lookup->getArgOperand(0) : &object);
      global != nullptr && global->isThreadLocal())
    type = global->getValueType();
  const auto* const layout = llvm::dyn_cast_or_null<llvm::StructType>(type);
  if (layout == nullptr || layout->isLiteral() || layout->getName().starts_with("union.")) return;
  const Tags& bytes = const_bytes.of(class_of(*callee));
  if (bytes.size() == call.getDataLayout().getTypeAllocSize(type) && !bytes.empty())
    seal_before(*place_after(call), object, bytes);
}

/// Whether the write may reach a byte that the seal is for.
bool may_break(const llvm::Instruction& seal, const llvm::Use& write) {
  if (is_a_call_of(&seal, seal_variable) || !llvm::isa<llvm::StoreInst>(write.getUser()))
    return true;
  const llvm::DataLayout& layout = seal.getDataLayout();
  const std::optional<std::int64_t> first = write->getPointerOffsetFrom(seal.getOperand(0), layout);
  if (!first || *first < 0) return true;
  const llvm::ArrayRef<Tag> const_bytes = map_in(seal);
  return llvm::any_of(
      llvm::seq<std::uint64_t>(layout.getTypeStoreSize(write.getUser()->getOperand(0)->getType())),
      [&](std::uint64_t byte) { return const_bytes[(*first + byte) % const_bytes.size()] != 0; });
}

} // namespace

void seal_locals_of(llvm::Function& function, ConstBytes& const_bytes) {
  seal_result_of(function, const_bytes);
  for (llvm::Instruction* code : all_of_kind<llvm::Instruction>(function)) {
    if (auto* const local = llvm::dyn_cast<llvm::AllocaInst>(code)) seal_local(*local, const_bytes);
    else if (auto* const call = llvm::dyn_cast<llvm::CallBase>(code))
      seal_arguments(*call, const_bytes);
  }
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function))
    seal_constructed(*call, const_bytes);
}

void unseal_unwritten_locals(llvm::Function& function) {
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (llvm::none_of(local->users(), is_a_seal)) continue;
    llvm::SmallVector<llvm::Instruction*> seals;
    llvm::SmallVector<llvm::Instruction*> unseals;
    llvm::SmallVector<const llvm::Use*> all_writes;
    const bool is_only_accessed = llvm::all_of(uses_within(*local), [&](const llvm::Use* use) {
      auto* const user = llvm::cast<llvm::Instruction>(use->getUser());
      if (is_a_seal(user))
        (is_a_call_of(user, unseal_variable) || is_a_call_of(user, unseal_result) ? unseals : seals)
            .push_back(user);
      else if (is_a_write(*use)) all_writes.push_back(use);
      else return is_a_read(*use);
      return true;
    });
    llvm::SmallVector<llvm::Instruction*> writes;
    for (const llvm::Use* write : all_writes) {
      if (llvm::any_of(seals,
                       [&](const llvm::Instruction* seal) { return may_break(*seal, *write); }))
        writes.push_back(llvm::cast<llvm::Instruction>(write->getUser()));
    }
    auto fresh_starts = markers_of(*local, llvm::Intrinsic::lifetime_start);
    fresh_starts.append(unseals);
    if (!is_only_accessed || may_come_after(writes, seals, fresh_starts)) continue;
    for (llvm::Instruction* marker : llvm::concat<llvm::Instruction*>(seals, unseals))
      marker->eraseFromParent();
  }
}

} // namespace ctlpool::pass
