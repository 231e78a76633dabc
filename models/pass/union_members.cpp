#include "pass/union_members.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfo.h>

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/source_text.hpp"

namespace ctlpool::pass {

bool UnionMembers::may_be_named_by(const llvm::Instruction& access) {
  const bool is_in_cpp = is_of_cpp(*access.getFunction()->getSubprogram()->getUnit());
  return token_at(access.getDebugLoc())->is_an_end() ||
         statement_has_a_word(access.getDebugLoc(), [&](const Token& word) {
           const auto member = names().find(word.text);
           const llvm::StringRef before = (&word)[-1].text;
           return member != names().end() &&
                  (before == "." || before == "->" || (is_in_cpp && member->second));
         });
}

const llvm::StringMap<bool>& UnionMembers::names() {
  if (names_) return *names_;
  llvm::DebugInfoFinder finder;
  for (const llvm::Function& function : module_) {
    if (!is_the_programs_own(function)) continue;
    finder.processSubprogram(function.getSubprogram()); // and all that its file declares
    for (const llvm::DINode* node : function.getSubprogram()->getRetainedNodes()) {
      if (const auto* const variable = llvm::dyn_cast<llvm::DILocalVariable>(node))
        finder.processVariable(module_, variable);
    }
  }
  llvm::StringMap<bool>& names = names_.emplace();
  // The members of a structure with no name count as those of the union around it.
  for (auto owners = llvm::to_vector(
           llvm::make_filter_range(finder.types(),
                                   [](const llvm::DIType* type) {
                                     return type->getTag() == llvm::dwarf::DW_TAG_union_type &&
                                            !is_library_file(type->getFilename());
                                   }));
       !owners.empty();) {
    const auto& owner = *llvm::cast<llvm::DICompositeType>(owners.pop_back_val());
    for (const llvm::DIDerivedType* member : parts_of(owner)) {
      if (!member->getName().empty()) names[member->getName()] |= owner.getName().empty();
      else if (llvm::isa<llvm::DICompositeType>(member->getBaseType()))
        owners.push_back(member->getBaseType());
    }
  }
  return names;
}

} // namespace ctlpool::pass
