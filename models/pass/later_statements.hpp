#pragma once

#include <llvm/IR/Instructions.h>

#include "pass/source_text.hpp"

namespace ctlpool::pass {

/// The text in which a variable has its value. Only that tells a write from the initialiser of an
/// aggregate.
class LaterStatements {
public:
  explicit LaterStatements(llvm::AllocaInst& local);
  /// For one whose lifetime has no marker.
  explicit LaterStatements(const llvm::DILocalVariable& source);

  [[nodiscard]] bool are_known() const { return source_.isParameter() || after_ != nullptr; }
  [[nodiscard]] bool have(const llvm::Instruction& code) const;
  /// Null if they have no code.
  [[nodiscard]] llvm::Instruction* start_in(llvm::Function& function) const;

private:
  void find_from(const Token* first);

  const llvm::DILocalVariable& source_;
  const Token* after_ = nullptr;
  const Token* before_ = nullptr;
};

} // namespace ctlpool::pass
