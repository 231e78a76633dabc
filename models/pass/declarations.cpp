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

/// A structured binding and a member of an anonymous union are declared as variables too.
bool is_all_of(const llvm::AllocaInst& local, const llvm::DILocalVariable& variable) {
  const std::optional<llvm::TypeSize> size = local.getAllocationSize(local.getDataLayout());
  return !size || local.getAllocatedType()->isSingleValueType() ||
         (!variable.isArtificial() && *size == size_in_bytes(variable.getType()));
}

/// A parameter cannot have metadata, so its function has it.
std::string key_of(const llvm::Argument& parameter) {
  return (declaration_key + "." + llvm::Twine(parameter.getArgNo())).str();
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
  for (llvm::Argument& parameter : function.args()) {
    for (const llvm::DbgVariableRecord* record : llvm::findDVRDeclares(&parameter))
      function.setMetadata(key_of(parameter), record->getVariable());
  }
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    for (const llvm::DbgVariableRecord* record : llvm::findDVRDeclares(local)) {
      if (record->getExpression()->getNumElements() == 0 &&
          is_all_of(*local, *record->getVariable()))
        local->setMetadata(declaration_key, record->getVariable());
    }
    for (const llvm::DbgVariableRecord* record : llvm::at::getDVRAssignmentMarkers(local))
      local->setMetadata(declaration_key, record->getVariable());
  }
}

const llvm::DILocalVariable* declaration_of(const llvm::AllocaInst& local) {
  return llvm::cast_or_null<llvm::DILocalVariable>(local.getMetadata(declaration_key));
}

void copy_declaration(const llvm::Argument& parameter, llvm::AllocaInst& copy) {
  copy.setMetadata(declaration_key, parameter.getParent()->getMetadata(key_of(parameter)));
}

const llvm::DIGlobalVariable* declaration_of(const llvm::GlobalVariable& variable) {
  llvm::SmallVector<llvm::DIGlobalVariableExpression*> found;
  variable.getDebugInfo(found);
  return found.size() == 1 ? found[0]->getVariable() : nullptr; // an anonymous union has more
}

const llvm::DIType* type_of_variable(const llvm::Value* variable) {
  if (const auto* const local = llvm::dyn_cast<llvm::AllocaInst>(variable))
    return declaration_of(*local) != nullptr ? declaration_of(*local)->getType() : nullptr;
  const auto* const global = llvm::dyn_cast<llvm::GlobalVariable>(variable);
  const llvm::DIGlobalVariable* const source =
      global != nullptr ? declaration_of(*global) : nullptr;
  return source != nullptr ? source->getType() : nullptr;
}

bool is_of_cpp(const llvm::DICompileUnit& unit) {
  return llvm::dwarf::isCPlusPlus(
      static_cast<llvm::dwarf::SourceLanguage>(unit.getSourceLanguage()));
}

const llvm::DIType* unqualified(const llvm::DIType* type) {
  using namespace llvm::dwarf;
  while (type != nullptr && llvm::is_contained({DW_TAG_typedef, DW_TAG_const_type,
                                                DW_TAG_volatile_type, DW_TAG_restrict_type},
                                               type->getTag()))
    type = llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  return type;
}

const llvm::DIType* element_of(const llvm::DIType* type) {
  type = unqualified(type);
  while (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_array_type)
    type = unqualified(llvm::cast<llvm::DICompositeType>(type)->getBaseType());
  return type;
}

const llvm::DICompositeType* as_a_class(const llvm::DIType* type) {
  const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(type));
  return whole != nullptr && whole->getTag() != llvm::dwarf::DW_TAG_enumeration_type ? whole
                                                                                     : nullptr;
}

std::size_t size_in_bytes(const llvm::DIType* type) {
  type = unqualified(type);
  if (type != nullptr && type->getTag() == llvm::dwarf::DW_TAG_atomic_type)
    type = unqualified(llvm::cast<llvm::DIDerivedType>(type)->getBaseType());
  return type != nullptr ? type->getSizeInBits() / CHAR_BIT : 0;
}

std::uint64_t data_size_of(const llvm::DIType* type) { // NOLINT(misc-no-recursion): into the parts
  constexpr std::uint64_t bytes_of_a_long_double = 10;
  type = unqualified(type);
  if (type != nullptr && type->getName() == "long double") return bytes_of_a_long_double;
  const llvm::DICompositeType* const owner = as_a_class(type);
  if (owner != type || owner == nullptr || owner->isForwardDecl()) return size_in_bytes(type);
  std::uint64_t size = 0;
  for (const llvm::DIDerivedType* part : parts_of(*owner)) {
    const std::uint64_t own = part->isBitField() ? 1 : data_size_of(part->getBaseType());
    if (own != 0 && !part->isVirtual())
      size = std::max(size, (part->getOffsetInBits() / CHAR_BIT) + own);
  }
  return size;
}

llvm::SmallVector<const llvm::DIDerivedType*> parts_of(const llvm::DICompositeType& owner) {
  llvm::SmallVector<const llvm::DIDerivedType*> parts;
  for (const llvm::DINode* element : owner.getElements()) {
    const auto* const part = llvm::dyn_cast<llvm::DIDerivedType>(element);
    if (part != nullptr && !part->isStaticMember() &&
        (part->getTag() == llvm::dwarf::DW_TAG_member ||
         part->getTag() == llvm::dwarf::DW_TAG_inheritance))
      parts.push_back(part);
  }
  return parts;
}

const llvm::DICompositeType* class_of(const llvm::Function& function) {
  const llvm::DISubprogram* const source = function.getSubprogram();
  return source != nullptr ? llvm::dyn_cast_or_null<llvm::DICompositeType>(source->getScope())
                           : nullptr;
}

bool is_a_constructor(const llvm::Function& function) {
  const llvm::DICompositeType* const owner = class_of(function);
  return owner != nullptr && !function.arg_empty() &&
         owner->getName().split('<').first == plain_name_of(function);
}

bool is_a_destructor(const llvm::Function& function) {
  llvm::StringRef symbol = function.getName();
  symbol.consume_front("model.");
  symbol = symbol.split('.').first;
  return (symbol.ends_with("D1Ev") || symbol.ends_with("D2Ev")) &&
         (function.isDeclaration() || plain_name_of(function).starts_with("~"));
}

bool calls_a_destructor(const llvm::CallBase& call) {
  return call.getCalledFunction() != nullptr && is_a_destructor(*call.getCalledFunction());
}

const llvm::DIBasicType* declared_target_of(const llvm::Use& address) {
  const llvm::DIType* const pointer = unqualified(type_that_takes(address));
  if (pointer == nullptr || pointer->getTag() != llvm::dwarf::DW_TAG_pointer_type) return nullptr;
  return llvm::dyn_cast_or_null<llvm::DIBasicType>(
      unqualified(llvm::cast<llvm::DIDerivedType>(pointer)->getBaseType()));
}

} // namespace ctlpool::pass
