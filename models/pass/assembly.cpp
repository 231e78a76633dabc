#include "pass/assembly.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/Regex.h>

#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

/// In small letters, with nothing between the words.
std::string squeezed_text_of(const llvm::CallBase& call) {
  std::string text =
      llvm::StringRef(llvm::cast<llvm::InlineAsm>(call.getCalledOperand())->getAsmString()).lower();
  llvm::erase_if(text, [](char letter) { return llvm::isSpace(letter) || letter == ';'; });
  return text;
}

/// A fence of x86 may order more than this, so a program that relies on that is blamed.
std::optional<llvm::AtomicOrdering> order_of_fence(const llvm::CallBase& call) {
  static const llvm::Regex changes_nothing(
      R"(^lock(add|or)[bwlq]?\$\$0,(-?[0-9]*\(%[er]sp\)|\$0)$)");
  if (!call.getType()->isVoidTy()) return std::nullopt;
  std::string name;
  if (call.isInlineAsm()) name = squeezed_text_of(call);
  else if (const llvm::StringRef callee = call.getCalledOperand()->getName();
           callee.starts_with("llvm.x86.sse"))
    name = callee.rsplit('.').second;
  if (name == "lfence") return llvm::AtomicOrdering::Acquire;
  if (name == "sfence") return llvm::AtomicOrdering::Release;
  if (name == "mfence" || (call.isInlineAsm() && changes_nothing.match(name)))
    return llvm::AtomicOrdering::SequentiallyConsistent;
  return std::nullopt;
}

} // namespace

void translate_fences(llvm::Module& module) {
  for (llvm::Function& function : module) {
    for (llvm::CallInst* call : all_of_kind<llvm::CallInst>(function)) {
      const std::optional<llvm::AtomicOrdering> order = order_of_fence(*call);
      if (!order) continue;
      llvm::IRBuilder<>(call).CreateFence(*order);
      call->eraseFromParent();
    }
  }
}

bool is_assembly_with_no_effect(const llvm::CallBase& call) {
  static const llvm::Regex idles("^(pause|(rep)?nop)*$");
  return idles.match(squeezed_text_of(call));
}

} // namespace ctlpool::pass
