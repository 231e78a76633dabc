#include "pass/declared_types.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"
#include "pass/seals.hpp"

namespace ctlpool::pass {
namespace {

using engine::cached::as_declared;
using engine::cached::may_be_used_as;

Tags declared_types_of(const llvm::GlobalVariable& variable) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  if (source == nullptr || is_library_file(source->getFilename()) ||
      !has_strict_aliasing(*variable.getParent()))
    return {};
  Tags types = types_within(*variable.getParent(), source->getType());
  return has_a_type(types) ? types : Tags();
}

/// One that is only used by its name, and as its own type, needs no marker.
bool is_only_used_as(const llvm::AllocaInst& scalar, Tag type) {
  return llvm::all_of(scalar.users(), [&](const llvm::User* user) {
    if (llvm::getLoadStorePointerOperand(user) != &scalar)
      return llvm::isa<llvm::LifetimeIntrinsic>(user) || is_a_seal(user) || is_a_note(user);
    return may_be_used_as(as_declared(type), description_of(*llvm::cast<llvm::Instruction>(user)));
  });
}

void fix_types_of(llvm::AllocaInst& local, const llvm::DIType* type) {
  const Tags types = types_within(*local.getModule(), type);
  const bool is_a_scalar = local.isStaticAlloca() && local.getAllocatedType()->isSingleValueType();
  if (!has_a_type(types) || (is_a_scalar && is_only_used_as(local, types[0]))) return;
  auto starts = markers_of(local, llvm::Intrinsic::lifetime_start);
  if (starts.empty()) starts.push_back(&local);
  const std::optional<llvm::TypeSize> size = local.getAllocationSize(local.getDataLayout());
  for (llvm::Instruction* start : starts)
    mark_bytes(*start->getNextNode(), fix_types, &local,
               size ? size->getFixedValue() : unknown_size, &types);
}

/// Containers and make_shared go through std::allocator_traits, whatever their allocator.
void fix_types_of_allocated_storage(llvm::Function& function) {
  const llvm::StringRef name = plain_name_of(function);
  if ((name != "allocate" && name != "deallocate") ||
      !function.getName().contains("_ZNSt16allocator_traits") || function.hasStructRetAttr())
    return;
  const bool allocates = name == "allocate";
  const auto* const pointer = llvm::dyn_cast_or_null<llvm::DIDerivedType>(
      unqualified(function.getSubprogram()->getType()->getTypeArray()[allocates ? 0 : 2]));
  const Tags types =
      pointer != nullptr ? types_within(*function.getParent(), pointer->getBaseType()) : Tags();
  if (!has_a_type(types)) return;
  const auto size_before = [&](llvm::Instruction& place) {
    CheckBuilder builder(&place);
    return builder.CreateMul(function.getArg(allocates ? 1 : 2), builder.getInt64(types.size()));
  };
  if (!allocates) {
    llvm::Instruction& start = *function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
    return clear_before(start, function.getArg(1), size_before(start),
                        engine::cached::is_fixed_byte);
  }
  for (llvm::ReturnInst* exit : all_of_kind<llvm::ReturnInst>(function))
    emit_tag_call(*exit, fix_elements, {exit->getReturnValue(), size_before(*exit)}, &types);
}

} // namespace

void fix_declared_types(llvm::Function& function) {
  if (!is_the_programs_own(function)) return fix_types_of_allocated_storage(function);
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    if (const llvm::DILocalVariable* const source = declaration_of(*local))
      fix_types_of(*local, source->getType());
  }
  for (const Note& temporary : notes_in(function, NoteKind::temporary)) {
    if (auto* const local = llvm::dyn_cast<llvm::AllocaInst>(temporary.address()))
      fix_types_of(*local, temporary.type);
  }
}

void declare_types_of(const llvm::GlobalVariable& variable, llvm::Value* address,
                      llvm::IRBuilder<>& builder) {
  const Tags types = declared_types_of(variable);
  if (types.empty()) return;
  llvm::Instruction* const place = builder.CreateUnreachable(); // the block has no end yet
  // The initialiser of a flexible array makes a variable larger than its type.
  const std::uint64_t size =
      std::min<std::uint64_t>(variable.getDataLayout().getTypeAllocSize(variable.getValueType()),
                              size_in_bytes(declaration_of(variable)->getType()));
  if (variable.isConstant() || variable.isThreadLocal())
    mark_bytes(*place, declare_types, address, size, &types);
  if (!variable.isConstant()) mark_bytes(*place, fix_types, address, size, &types);
  place->eraseFromParent();
}

bool is_read_as_declared(const llvm::GlobalVariable& constant, std::uint64_t offset,
                         const llvm::LoadInst& read) {
  const std::uint32_t type = description_of(read);
  const Tags types = type != 0 ? declared_types_of(constant) : Tags();
  return types.empty() || may_be_used_as(as_declared(types[offset % types.size()]), type);
}

} // namespace ctlpool::pass
