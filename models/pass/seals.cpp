#include "pass/seals.hpp"

#include "pass/declarations.hpp"
#include "pass/program.hpp"
#include "pass/sealer.hpp"

namespace ctlpool::pass {

void seal_before(llvm::Instruction& place, llvm::Value& variable, const Tags& const_bytes) {
  if (llvm::all_of(const_bytes, [](Tag byte) { return byte == engine::cached::is_const_byte; }))
    emit_tag_call(place, seal_variable, {&variable});
  else emit_tag_call(place, seal_parts, {&variable}, &const_bytes);
}

void unseal_in_destructors(llvm::Module& module, const ConstBytes& const_bytes) {
  const llvm::DenseSet<const llvm::DIType*> classes = const_bytes.classes_with_const_parts();
  for (llvm::Function& function : module) {
    if (!function.isDeclaration() && classes.contains(class_of(function)) &&
        is_a_destructor(function))
      clear_before(*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), function.getArg(0),
                   size_in_bytes(class_of(function)), engine::cached::is_const_part);
  }
}

void seal_const_variables(llvm::Module& module) {
  ConstBytes const_bytes;
  for (llvm::Function& function : module) {
    if (!is_under_test(function)) continue;
    seal_locals_of(function, const_bytes);
    seal_initialised_globals(function, const_bytes);
  }
  seal_globals(module, const_bytes);
  unseal_in_destructors(module, const_bytes);
}

bool is_a_seal(const llvm::Value* value) {
  const auto* const call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && llvm::is_contained({seal_variable, seal_parts, unseal_variable,
                                                seal_result, unseal_result},
                                               call->getCalledOperand()->getName());
}

} // namespace ctlpool::pass
