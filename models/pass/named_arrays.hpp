#pragma once

#include <map>

#include <llvm/IR/Function.h>

#include "pass/source_text.hpp"

// Clang writes the same constant for a global structure and for an array that it starts with. The
// text of the statement tells them apart.
namespace ctlpool::pass {

struct NamedArray {
  std::uint64_t size;
  bool is_of_bytes;
};

class NamedArrays {
public:
  /// It has to see the function before any of its constants is replaced.
  explicit NamedArrays(llvm::Function& function);

  /// The member array that the text names for this operand, if it surely does.
  [[nodiscard]] std::optional<NamedArray> at(const llvm::Use& use) const;

private:
  std::map<const llvm::Use*, NamedArray> arrays_;
};

struct InitialPointer {
  std::uint64_t offset;
  llvm::Constant* value;
  NamedArray array;
};

/// The pointers to member arrays in a constant initialiser, whose text starts at `place`.
llvm::SmallVector<InitialPointer> named_arrays_in(llvm::GlobalVariable& initialised,
                                                  const Token* place);

} // namespace ctlpool::pass
