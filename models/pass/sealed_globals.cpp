// The seals of global, static and thread-local variables.

#include <llvm/IR/Dominators.h>

#include "pass/declarations.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"
#include "pass/seals.hpp"

namespace ctlpool::pass {
namespace {

constexpr llvm::StringLiteral constructor_of_globals = "model.ctlpool_construct_globals";

/// Clang gives each initialiser a function of its own, in which a guard may lead round it.
void seal_after_initialiser(const Note& start, const Tags& const_bytes) {
  llvm::Function& function = *start.place->getFunction();
  const llvm::DominatorTree tree(function);
  const auto is_inside = [&](const llvm::BasicBlock* block) {
    return tree.dominates(start.place->getParent(), block);
  };
  for (llvm::BasicBlock& block : function) {
    llvm::Instruction& last = *block.getTerminator();
    if (is_inside(&block) &&
        (llvm::isa<llvm::ReturnInst>(last) ||
         (llvm::isa<llvm::BranchInst>(last) && !llvm::all_of(llvm::successors(&block), is_inside))))
      seal_before(last, *start.address(), const_bytes);
  }
}

/// exit() unseals any other global, which is the argument of its destructor.
void unseal_for_array_destructor(llvm::GlobalVariable& variable) {
  for (llvm::User* user : llvm::to_vector(variable.users())) {
    auto* const code = llvm::dyn_cast<llvm::Instruction>(user);
    if (code != nullptr && code->getFunction()->getName().contains("__cxx_global_array_dtor"))
      emit_tag_call(*code->getFunction()->getEntryBlock().getTerminator(), unseal_variable,
                    {&variable});
  }
}

/// Null if it is not the program's own, or if it has to wait for code to give it its value.
const llvm::DIType* type_to_seal_at_once(const llvm::GlobalVariable& variable) {
  const llvm::DIGlobalVariable* const source = declaration_of(variable);
  return source != nullptr && is_the_programs_own(source->getFilename()) &&
                 tags_among(source->getAnnotations(), support::initialised_by_code_tag).empty()
             ? source->getType()
             : nullptr;
}

} // namespace

void seal_initialised_globals(llvm::Function& function, ConstBytes& const_bytes) {
  for (const Note& start : notes_in(function, NoteKind::initialising)) {
    if (const Tags& bytes = const_bytes.of(start.type); !bytes.empty())
      seal_after_initialiser(start, bytes);
  }
}

Tags const_bytes_at_the_start(const llvm::GlobalVariable& variable) {
  if (variable.isConstant()) return {engine::cached::is_const_byte};
  return ConstBytes().of(type_to_seal_at_once(variable));
}

void seal_globals(llvm::Module& module, ConstBytes& const_bytes) {
  for (llvm::GlobalVariable& variable : module.globals()) {
    if (variable.isConstant()) continue;
    if (!const_bytes.of(type_of_variable(&variable)).empty()) unseal_for_array_destructor(variable);
    const Tags& bytes = const_bytes.of(type_to_seal_at_once(variable));
    if (!bytes.empty() && !variable.isThreadLocal() && is_a_users_program(module))
      seal_before(module.getFunction(constructor_of_globals)->getEntryBlock().front(), variable,
                  bytes);
  }
}

} // namespace ctlpool::pass
