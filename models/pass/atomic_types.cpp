#include "pass/atomic_types.hpp"

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"
#include "pass/source_text.hpp"

namespace ctlpool::pass {
namespace {

/// What it writes, or null for a load.
const llvm::Value* operand_of_atomic(const llvm::Instruction& atomic) {
  if (llvm::isa<llvm::LoadInst>(atomic)) return nullptr;
  return atomic.getOperand(llvm::isa<llvm::StoreInst>(atomic) ? 0 : atomic.getNumOperands() - 1);
}

/// The library's functions and classes have the type of the value as their first parameter.
Tag type_in_a_wrapper(const llvm::Instruction& atomic) {
  const llvm::Function& function = *atomic.getFunction();
  llvm::DITemplateParameterArray parameters = function.getSubprogram()->getTemplateParams();
  if (parameters.empty() && class_of(function) != nullptr)
    parameters = class_of(function)->getTemplateParams();
  if (parameters.empty() || file_of(function).ends_with("/atomic_wait.h")) return 0;
  return type_of_scalar(*function.getParent(), parameters[0]->getType());
}

/// A builtin moves its values by accesses with no tag, to and from a variable or a temporary.
std::optional<Tag> type_moved_by(const llvm::Value* value) {
  const auto* const move = llvm::dyn_cast<llvm::Instruction>(value);
  const auto* const place =
      llvm::dyn_cast_or_null<llvm::AllocaInst>(llvm::getLoadStorePointerOperand(value));
  if (place == nullptr || move->hasMetadata(llvm::LLVMContext::MD_tbaa)) return std::nullopt;
  if (const llvm::DILocalVariable* const variable = declaration_of(*place))
    return type_of_scalar(*place->getModule(), variable->getType());
  for (const llvm::User* user : place->users()) {
    if (const llvm::MDNode* const tag =
            llvm::cast<llvm::Instruction>(user)->getMetadata(llvm::LLVMContext::MD_tbaa))
      return type_in_tag(*place->getModule(), tag);
  }
  return std::nullopt;
}

std::uint32_t description_by_representation(const llvm::Module& module, const llvm::Type& type) {
  if (type.isPointerTy()) return engine::cached::any_pointer_type;
  if (type.isFloatTy() || type.isDoubleTy())
    return number_of_type(module, type.isFloatTy() ? "float" : "double");
  for (const auto& [bits, name] : {std::pair(16, "short"), {32, "int"}, {64, "long"}}) {
    if (type.isIntegerTy(bits))
      return number_of_type(module, name) | engine::cached::is_of_any_integer;
  }
  return 0;
}

std::uint32_t description_of_a_builtin(const llvm::Instruction& atomic) {
  const llvm::Value* const operand = operand_of_atomic(atomic);
  const auto* const update = llvm::dyn_cast<llvm::AtomicRMWInst>(&atomic);
  // What is added to a pointer is a number.
  const bool computes = update != nullptr && update->getOperation() != llvm::AtomicRMWInst::Xchg;
  // An operator on an _Atomic has a tag, if only that of a character, and no temporaries.
  const bool is_direct = atomic.hasMetadata(llvm::LLVMContext::MD_tbaa) ||
                         statement_has_a_word(atomic.getDebugLoc(), [](const Token& word) {
                           return word.text.starts_with("__sync_");
                         });
  if (!is_direct) {
    const llvm::Value* const result = atomic.hasOneUse() ? atomic.user_back() : nullptr;
    const llvm::Value* const move = operand != nullptr && !computes ? operand : result;
    if (const std::optional<Tag> type = move != nullptr ? type_moved_by(move) : std::nullopt)
      return *type;
    if (!computes) return 0;
  }
  return description_by_representation(*atomic.getModule(),
                                       *(operand != nullptr ? operand : &atomic)->getType());
}

} // namespace

void mark_types_of_atomics(llvm::Function& function, UnionMembers& union_members) {
  const bool is_a_wrapper = wraps_atomics(file_of(function));
  if (!is_a_wrapper && !is_the_programs_own(function)) return;
  for (llvm::Instruction& atomic : llvm::instructions(function)) {
    if (!atomic.isAtomic() || llvm::isa<llvm::FenceInst>(atomic)) continue;
    const std::uint32_t description =
        is_a_wrapper ? type_in_a_wrapper(atomic) : description_of_a_builtin(atomic);
    if ((description & engine::cached::type_bits) > engine::cached::character_type &&
        (is_a_wrapper || !union_members.may_be_named_by(atomic)))
      add_to_description(atomic, description);
  }
}

} // namespace ctlpool::pass
