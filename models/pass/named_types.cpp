#include "pass/named_types.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

llvm::DITemplateParameterArray template_parameters_of(const llvm::DIScope& scope) {
  if (const auto* const function = llvm::dyn_cast<llvm::DISubprogram>(&scope))
    return function->getTemplateParams();
  const auto* const owner = llvm::dyn_cast<llvm::DICompositeType>(&scope);
  return owner != nullptr ? owner->getTemplateParams() : llvm::DITemplateParameterArray();
}

const llvm::DIScope* scope_around(const llvm::DIType& type) {
  const auto* const local = llvm::dyn_cast_or_null<llvm::DILocalScope>(type.getScope());
  return local != nullptr ? local->getSubprogram() : type.getScope();
}

} // namespace

llvm::DebugInfoFinder& NamedTypes::all() {
  if (all_) return *all_;
  llvm::DebugInfoFinder& finder = all_.emplace();
  finder.processModule(module_);
  for (const llvm::Function& function : module_) {
    if (!is_the_programs_own(function)) continue;
    for (const llvm::DINode* node : function.getSubprogram()->getRetainedNodes()) {
      if (const auto* const local = llvm::dyn_cast<llvm::DILocalVariable>(node))
        finder.processVariable(module_, local);
    }
  }
  return finder;
}

const llvm::DIType* NamedTypes::find(llvm::StringRef name, const llvm::Function& function) {
  llvm::SmallVector<const llvm::DIScope*> scopes;
  for (const llvm::DIScope* scope = function.getSubprogram(); scope != nullptr;
       scope = scope->getScope()) {
    for (const llvm::DITemplateParameter* parameter : template_parameters_of(*scope)) {
      if (parameter->getName() == name) return unqualified(parameter->getType());
    }
    scopes.push_back(scope);
  }
  const llvm::DIType* found = nullptr;
  auto nearest = scopes.end();
  bool is_ambiguous = false;
  for (const llvm::DIType* type : all().types()) {
    if (type->getName().split('<').first != name || type->getTag() == llvm::dwarf::DW_TAG_member)
      continue;
    const auto scope = llvm::find(scopes, scope_around(*type));
    if (scope > nearest) continue;
    is_ambiguous =
        scope == nearest && found != nullptr && (is_ambiguous || found != unqualified(type));
    nearest = scope;
    found = unqualified(type);
  }
  return is_ambiguous ? nullptr : found;
}

bool NamedTypes::is_a_member_of_a_union(llvm::StringRef name) {
  return llvm::any_of(all().types(), [&](const llvm::DIType* member) {
    return member->getName() == name && member->getScope() != nullptr &&
           member->getScope()->getTag() == llvm::dwarf::DW_TAG_union_type &&
           !is_library_file(member->getFilename());
  });
}

} // namespace ctlpool::pass
