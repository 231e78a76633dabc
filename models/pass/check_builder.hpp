#pragma once

#include <llvm/IR/IRBuilder.h>

#include "pass/stages.hpp"

namespace ctlpool::pass {

/// Emits code that serves a check and is no part of the program, so that later stages pass over it.
class CheckBuilder : public llvm::IRBuilder<llvm::ConstantFolder, llvm::IRBuilderCallbackInserter> {
public:
  explicit CheckBuilder(llvm::Instruction* before)
      : IRBuilder(before->getContext(), llvm::ConstantFolder(),
                  llvm::IRBuilderCallbackInserter(
                      [](llvm::Instruction* added) { added->setNoSanitizeMetadata(); })) {
    SetInsertPoint(before);
  }

  /// Calls a function of the engine.
  llvm::CallInst* check(llvm::StringRef name, llvm::ArrayRef<llvm::Value*> arguments,
                        llvm::Type* result = nullptr) {
    llvm::IRBuilder<> plain(GetInsertBlock(), GetInsertPoint());
    plain.SetCurrentDebugLocation(getCurrentDebugLocation());
    llvm::CallInst* const call = emit(plain, name, arguments, result);
    call->setNoSanitizeMetadata();
    return call;
  }

  template <class Enumeration> llvm::Value* number(Enumeration value) {
    return getInt32(static_cast<std::uint32_t>(value));
  }
};

/// The same value, by a read that the engine is not told of, if it comes from a plain one. A
/// counter stays out of the state only while its own read has no second use.
inline llvm::Value* unreported_copy_of(llvm::Value* value) {
  auto* const load = llvm::dyn_cast<llvm::LoadInst>(value);
  if (load == nullptr || load->isAtomic()) return value;
  return CheckBuilder(load->getNextNode()).Insert(load->clone());
}

} // namespace ctlpool::pass
