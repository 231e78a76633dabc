#include "pass/anchors.hpp"

#include <semaphore.h>

#include <array>
#include <climits>

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include "pass/check_builder.hpp"
#include "pass/declarations.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral note_raw_storage = "ctlpool_note_raw_storage";

constexpr auto anchored_types =
    std::to_array<llvm::StringRef>({"pthread_mutex_t", "pthread_cond_t", "pthread_rwlock_t",
                                    "pthread_barrier_t", "sem_t", "mtx_t", "cnd_t"});

constexpr auto initialisers = std::to_array<llvm::StringRef>(
    {"pthread_mutex_init", "pthread_cond_init", "pthread_rwlock_init", "pthread_barrier_init",
     "sem_init", "mtx_init", "cnd_init"});

/// The C++ library's classes do not count, since they overwrite theirs.
bool has_an_anchor(const llvm::DINode* node) { // NOLINT(misc-no-recursion): as deep as the type
  if (const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(node)) {
    if (whole->getTag() == llvm::dwarf::DW_TAG_array_type)
      return has_an_anchor(whole->getBaseType());
    return (!is_library_file(whole->getFilename()) || whole->getName().starts_with("array<")) &&
           llvm::any_of(whole->getElements(), has_an_anchor);
  }
  const auto* const part = llvm::dyn_cast_or_null<llvm::DIDerivedType>(node);
  if (part == nullptr || part->isStaticMember()) return false;
  switch (part->getTag()) {
  case llvm::dwarf::DW_TAG_typedef:
    return llvm::is_contained(anchored_types, part->getName()) ||
           has_an_anchor(part->getBaseType());
  case llvm::dwarf::DW_TAG_member:
  case llvm::dwarf::DW_TAG_inheritance: return has_an_anchor(part->getBaseType());
  default: return false;
  }
}

void erase_anchors_in_constructor(llvm::Function& function) {
  if (!is_a_constructor(function) || !has_an_anchor(class_of(function))) return;
  // This size leaves out the virtual bases, which may have been constructed already.
  llvm::Argument* const self = function.getArg(0);
  const std::uint64_t size =
      std::max(self->getDereferenceableBytes(), self->getDereferenceableOrNullBytes());
  CheckBuilder builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation(start_of(function));
  builder.check("ctlpool_erase_anchors", {self, builder.getInt64(size)});
}

bool has_a_buffer(const llvm::Type* type) { // NOLINT(misc-no-recursion): as deep as the type
  constexpr std::uint64_t smallest_object = sizeof(sem_t);
  if (type->isArrayTy() && type->getArrayElementType()->isIntegerTy(CHAR_BIT))
    return type->getArrayNumElements() >= smallest_object;
  return llvm::any_of(type->subtypes(), has_a_buffer);
}

void note_if_raw(llvm::Value& variable, const llvm::Type* type, const llvm::DIVariable& source,
                 llvm::Instruction& place) {
  if (!has_a_buffer(type) || has_an_anchor(source.getType())) return;
  CheckBuilder builder(&place);
  builder.SetCurrentDebugLocation(start_of(*place.getFunction()));
  builder.check(note_raw_storage, {&variable});
}

void note_raw_locals(llvm::Function& function) {
  for (llvm::AllocaInst* local : all_of_kind<llvm::AllocaInst>(function)) {
    for (const llvm::DbgVariableRecord* declaration : llvm::findDVRDeclares(local)) {
      for (llvm::Instruction* start : markers_of(*local, llvm::Intrinsic::lifetime_start))
        note_if_raw(*local, local->getAllocatedType(), *declaration->getVariable(),
                    *start->getNextNode());
    }
  }
}

void note_raw_globals(llvm::Function& main) {
  for (llvm::GlobalVariable& global : main.getParent()->globals()) {
    if (global.isConstant() || global.isThreadLocal()) continue;
    llvm::SmallVector<llvm::DIGlobalVariableExpression*> declarations;
    global.getDebugInfo(declarations);
    for (const llvm::DIGlobalVariableExpression* declaration : declarations)
      note_if_raw(global, global.getValueType(), *declaration->getVariable(),
                  *main.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  }
}

void note_places_of_inits(llvm::Module& module) {
  for (const llvm::StringRef name : initialisers) {
    llvm::Function* const init = module.getFunction(name);
    if (init == nullptr) continue;
    for (llvm::User* user : init->users()) {
      auto* const call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call == nullptr || is_library_file(file_of(*call->getFunction()))) continue;
      CheckBuilder builder(call);
      builder.check("ctlpool_note_place_of_init",
                    {builder.CreateGlobalString(users_place_of(*call))});
    }
  }
}

} // namespace

void erase_anchors_for_new(llvm::Instruction& place, llvm::Value* storage, std::uint64_t size) {
  if (place.getModule()->getFunction("ctlpool_is_live_anchor") == nullptr) return;
  CheckBuilder builder(&place);
  builder.check("ctlpool_erase_anchors", {storage, builder.getInt64(size)});
}

void mark_reused_storage(llvm::Module& module) {
  if (llvm::none_of(initialisers, [&](llvm::StringRef name) { return module.getFunction(name); }))
    return;
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || is_library_file(file_of(function))) continue;
    erase_anchors_in_constructor(function);
    note_raw_locals(function);
    if (function.getName() == "ctlpool_users_main") note_raw_globals(function);
  }
  if (module.getFunction(note_raw_storage) != nullptr) note_places_of_inits(module);
}

} // namespace ctlpool::pass
