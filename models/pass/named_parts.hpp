#pragma once

#include <map>

#include <llvm/IR/Function.h>

#include "pass/designators.hpp"

// Clang writes the same constant for a global and for the member or the row that it starts with.
// The text of the statement tells them apart.
namespace ctlpool::pass {

struct NamedPart {
  Part part;
  /// Otherwise the text may as well mean the whole.
  bool is_sure;
};

class NamedParts {
public:
  /// It has to see the function before any of its constants is replaced.
  explicit NamedParts(llvm::Function& function);

  /// The part that the text names for this operand.
  [[nodiscard]] std::optional<NamedPart> at(const llvm::Use& use) const;

private:
  std::map<const llvm::Use*, NamedPart> parts_;
};

struct InitialPointer {
  std::uint64_t offset;
  llvm::Constant* value;
  NamedPart array;
};

/// The pointers to member arrays and rows in a constant initialiser, whose text starts at `place`.
llvm::SmallVector<InitialPointer> named_arrays_in(llvm::GlobalVariable& initialised,
                                                  const llvm::DIType* type, const Token* place);

} // namespace ctlpool::pass
