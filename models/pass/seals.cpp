#include "pass/seals.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral seal_variable = "ctlpool_seal_variable";
constexpr llvm::StringLiteral initialiser_key = "ctlpool.initialiser";

/// An object of a C++ class may have mutable members, which the debug information does not show.
bool is_wholly_const(const llvm::DILocalVariable& variable) {
  using namespace llvm::dwarf;
  bool is_const = false;
  const llvm::DIType* type = variable.getType();
  while (type != nullptr && (type->getTag() == DW_TAG_array_type || unqualified(type) != type)) {
    is_const |= type->getTag() == DW_TAG_const_type;
    const auto* const array = llvm::dyn_cast<llvm::DICompositeType>(type);
    type = array != nullptr ? array->getBaseType()
                            : llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  }
  const auto language = static_cast<SourceLanguage>(
      variable.getScope()->getSubprogram()->getUnit()->getSourceLanguage());
  return is_const && type != nullptr &&
         (!isCPlusPlus(language) || !llvm::isa<llvm::DICompositeType>(type) ||
          type->getTag() == DW_TAG_enumeration_type);
}

/// Of the variable's address, and of those of its parts.
llvm::SmallVector<const llvm::Use*> uses_within(const llvm::Value& local) {
  llvm::SmallVector<const llvm::Use*> uses;
  for (llvm::SmallVector<const llvm::Value*> addresses{&local}; !addresses.empty();) {
    for (const llvm::Use& use : addresses.pop_back_val()->uses()) {
      if (llvm::isa<llvm::GetElementPtrInst>(use.getUser())) addresses.push_back(use.getUser());
      else if (!llvm::isa<llvm::LifetimeIntrinsic>(use.getUser())) uses.push_back(&use);
    }
  }
  return uses;
}

bool is_a_read(const llvm::Use& use) {
  return llvm::isa<llvm::LoadInst>(use.getUser()) ||
         (llvm::isa<llvm::MemTransferInst>(use.getUser()) && use.getOperandNo() == 1);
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

/// Clang lays out its code in the order of the source, so the initialiser comes first.
void seal(llvm::AllocaInst& local) {
  llvm::DenseMap<const llvm::User*, const llvm::Use*> uses;
  for (const llvm::Use* use : uses_within(local)) uses[use->getUser()] = use;
  bool has_its_value = false;
  bool has_begun = false;
  for (llvm::Instruction* user : all_of_kind<llvm::Instruction>(*local.getFunction())) {
    const llvm::Use* const use = uses.lookup(user);
    if (use == nullptr) continue;
    if (!has_its_value && may_initialise(*use, local)) {
      user->setMetadata(initialiser_key, llvm::MDNode::get(local.getContext(), {}));
      has_begun = true;
      has_its_value = ends_the_initialiser(*user, local);
    } else if (has_begun) {
      has_its_value = true;
      if (!is_a_read(*use)) CheckBuilder(place_of(*use)).check(seal_variable, {&local});
    }
  }
}

bool is_a_seal(const llvm::User* user) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(user);
  return call != nullptr && call->getCalledOperand()->getName() == seal_variable;
}

} // namespace

void seal_const_variables(llvm::Function& function) {
  for (llvm::IntrinsicInst* call : all_of_kind<llvm::IntrinsicInst>(function)) {
    if (call->getIntrinsicID() != llvm::Intrinsic::invariant_start) continue;
    auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(call->getArgOperand(1));
    if (global != nullptr && !global->isThreadLocal())
      CheckBuilder(call).check(seal_variable, {global});
  }
  if (function.isPresplitCoroutine()) return;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    const llvm::DILocalVariable* const variable = declaration_of(*local);
    // One with no marked lifetime may share its place with the result, or with its next round.
    if (variable != nullptr && is_wholly_const(*variable) &&
        (variable->isParameter() || !markers_of(*local, llvm::Intrinsic::lifetime_start).empty()))
      seal(*local);
  }
}

void unseal_unwritten_locals(llvm::Function& function) {
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (llvm::none_of(local->users(), is_a_seal) ||
        !llvm::all_of(uses_within(*local), [](const llvm::Use* use) {
          return is_a_read(*use) || is_a_seal(use->getUser()) ||
                 llvm::cast<llvm::Instruction>(use->getUser())->hasMetadata(initialiser_key);
        }))
      continue;
    for (llvm::User* user : llvm::make_early_inc_range(local->users())) {
      if (is_a_seal(user)) llvm::cast<llvm::Instruction>(user)->eraseFromParent();
    }
  }
}

} // namespace ctlpool::pass
