#include "pass/declarations.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral declaration_key = "ctlpool.declaration";

/// The result has the index 0.
const llvm::DIType* type_in_signature(const llvm::Function* function, unsigned index) {
  const llvm::DISubprogram* const source =
      function != nullptr ? function->getSubprogram() : nullptr;
  if (source == nullptr || source->getType()->getTypeArray().size() <= index) return nullptr;
  return source->getType()->getTypeArray()[index];
}

const llvm::DIType* type_of_variable(const llvm::Value* variable) {
  if (const auto* const local = llvm::dyn_cast<llvm::AllocaInst>(variable))
    return declaration_of(*local) != nullptr ? declaration_of(*local)->getType() : nullptr;
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> found;
  if (const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(variable))
    global->getDebugInfo(found);
  return found.empty() ? nullptr : found[0]->getVariable()->getType();
}

const llvm::DIType* type_that_takes(const llvm::Use& use) {
  if (const auto* const call = llvm::dyn_cast<llvm::CallBase>(use.getUser()))
    return type_in_signature(call->getCalledFunction(), use.getOperandNo() + 1);
  if (const auto* const exit = llvm::dyn_cast<llvm::ReturnInst>(use.getUser()))
    return type_in_signature(exit->getFunction(), 0);
  const auto* const store = llvm::dyn_cast<llvm::StoreInst>(use.getUser());
  return store != nullptr && use.getOperandNo() == 0 ? type_of_variable(store->getPointerOperand())
                                                     : nullptr;
}

} // namespace

void keep_declarations(llvm::Function& function) {
  if (is_library_file(file_of(function))) return;
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    for (const llvm::DbgVariableRecord* record : llvm::findDVRDeclares(local)) {
      if (record->getExpression()->getNumElements() == 0)
        local->setMetadata(declaration_key, record->getVariable());
    }
    for (const llvm::DbgVariableRecord* record : llvm::at::getDVRAssignmentMarkers(local))
      local->setMetadata(declaration_key, record->getVariable());
  }
}

const llvm::DILocalVariable* declaration_of(const llvm::AllocaInst& local) {
  return llvm::cast_or_null<llvm::DILocalVariable>(local.getMetadata(declaration_key));
}

const llvm::DIType* unqualified(const llvm::DIType* type) {
  using namespace llvm::dwarf;
  while (type != nullptr && llvm::is_contained({DW_TAG_typedef, DW_TAG_const_type,
                                                DW_TAG_volatile_type, DW_TAG_restrict_type},
                                               type->getTag()))
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  return type;
}

const llvm::DIBasicType* declared_target_of(const llvm::Use& address) {
  const llvm::DIType* const pointer = unqualified(type_that_takes(address));
  if (pointer == nullptr || pointer->getTag() != llvm::dwarf::DW_TAG_pointer_type) return nullptr;
  return llvm::dyn_cast_or_null<llvm::DIBasicType>(
      unqualified(llvm::cast<llvm::DIDerivedType>(pointer)->getBaseType()));
}

} // namespace ctlpool::pass
