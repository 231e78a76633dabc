#include "pass/stages.hpp"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/IntrinsicInst.h>

#include "pass/program.hpp"

namespace ctlpool::pass {

bool is_declared_by_the_checker(const llvm::GlobalValue& symbol) {
  const llvm::StringRef name = symbol.getName();
  return symbol.isDeclaration() &&
         (name.starts_with("ctlpool_") || name.starts_with("_ZN7ctlpool") ||
          name.starts_with("_ZNK7ctlpool"));
}

bool calls_opaque_code(const llvm::CallBase& call) {
  const llvm::Function* const callee = call.getCalledFunction();
  if (callee == nullptr || !callee->isDeclaration() || callee->isIntrinsic()) return false;
  if (callee->hasFnAttribute(accesses_are_reported)) return false;
  return !is_declared_by_the_checker(*callee);
}

llvm::FunctionCallee hook(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> parameters) {
  llvm::FunctionCallee callee =
      module.getOrInsertFunction(name, llvm::FunctionType::get(result, parameters, false));
  llvm::cast<llvm::Function>(callee.getCallee())->setDoesNotThrow();
  return callee;
}

llvm::CallInst* emit(llvm::IRBuilder<>& builder, llvm::StringRef name,
                     llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result) {
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::Value* argument : arguments) types.push_back(argument->getType());
  return builder.CreateCall(hook(*builder.GetInsertBlock()->getModule(), name,
                                 result != nullptr ? result : builder.getVoidTy(), types),
                            arguments);
}

llvm::SmallVector<llvm::Instruction*> markers_of(llvm::AllocaInst& local,
                                                 llvm::Intrinsic::ID kind) {
  llvm::SmallVector<llvm::Instruction*> markers;
  for (llvm::User* user : local.users()) {
    auto* const marker = llvm::dyn_cast<llvm::IntrinsicInst>(user);
    if (marker != nullptr && marker->getIntrinsicID() == kind) markers.push_back(marker);
  }
  return markers;
}

void refuse(const llvm::Instruction& instruction, const llvm::Twine& what) {
  instruction.getContext().diagnose(llvm::DiagnosticInfoUnsupported(
      *instruction.getFunction(), "the checker cannot model " + what, instruction.getDebugLoc()));
}

} // namespace ctlpool::pass
