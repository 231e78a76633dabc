#include "pass/anchors.hpp"

#include <array>

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

constexpr auto anchored_types =
    std::to_array<llvm::StringRef>({"pthread_mutex_t", "pthread_cond_t", "pthread_rwlock_t",
                                    "pthread_barrier_t", "sem_t", "mtx_t", "cnd_t"});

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

/// Null unless the function is a constructor.
const llvm::DICompositeType* class_constructed_by(const llvm::Function& function) {
  const llvm::DISubprogram* const source = function.getSubprogram();
  const auto* const owner = source != nullptr
                                ? llvm::dyn_cast_or_null<llvm::DICompositeType>(source->getScope())
                                : nullptr;
  return owner != nullptr && owner->getName().split('<').first == source->getName().split('<').first
             ? owner
             : nullptr;
}

} // namespace

void erase_anchors_in_constructors(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (function.isDeclaration() || !has_an_anchor(class_constructed_by(function))) continue;
    llvm::IRBuilder<> builder(function.getContext());
    builder.SetInsertPointPastAllocas(&function);
    builder.SetCurrentDebugLocation(start_of(function));
    // This size leaves out the virtual bases, which may have been constructed already.
    const llvm::Argument* const self = function.getArg(0);
    const std::uint64_t size =
        std::max(self->getDereferenceableBytes(), self->getDereferenceableOrNullBytes());
    emit(builder, "ctlpool_erase_anchors", {function.getArg(0), builder.getInt64(size)});
  }
}

} // namespace ctlpool::pass
