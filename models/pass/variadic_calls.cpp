#include "pass/variadic_calls.hpp"

#include <llvm/IR/IntrinsicInst.h>

#include "pass/check_builder.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

using support::VariadicKind;

void announce_kinds(llvm::CallBase& call) {
  std::string kinds; // whose final zero is VariadicKind::none
  for (const llvm::Use& argument :
       llvm::drop_begin(call.args(), call.getFunctionType()->getNumParams()))
    kinds += static_cast<char>(variadic_kind_of(argument));
  CheckBuilder builder(&call);
  builder.check("ctlpool_announce_kinds", {builder.CreateGlobalString(kinds)});
}

void receive_kinds(llvm::Function& function) {
  CheckBuilder at_entry(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  llvm::Value* const kinds = at_entry.check("ctlpool_take_kinds", {}, at_entry.getPtrTy());
  for (llvm::VAStartInst* start : all_of_kind<llvm::VAStartInst>(function))
    CheckBuilder(start->getNextNode()).check("ctlpool_attach_kinds", {start->getArgList(), kinds});
}

} // namespace

VariadicKind variadic_kind_of(const llvm::Use& argument) {
  const llvm::Type* const type = argument->getType();
  if (llvm::cast<llvm::CallBase>(argument.getUser())->isByValArgument(argument.getOperandNo()))
    return VariadicKind::other;
  if (type->isPointerTy() || type->isIntegerTy(64)) return VariadicKind::word;
  if (type->isIntegerTy(32)) return VariadicKind::int32;
  if (type->isDoubleTy()) return VariadicKind::float64;
  return type->isX86_FP80Ty() ? VariadicKind::float80 : VariadicKind::other;
}

void describe_variadic_calls(llvm::Function& function) {
  if (function.isDeclaration()) return;
  for (llvm::CallBase* call : all_of_kind<llvm::CallBase>(function)) {
    const auto* const callee = llvm::dyn_cast<llvm::Function>(call->getCalledOperand());
    if (call->getFunctionType()->isVarArg() &&
        (callee == nullptr || (!callee->isDeclaration() && callee->isVarArg())))
      announce_kinds(*call);
  }
  if (function.isVarArg()) receive_kinds(function);
}

} // namespace ctlpool::pass
