#pragma once

#include <optional>

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// An access through a member of a union may have any type. For an atomic builtin and for the copy
/// of a structure, only the text shows that.
class UnionMembers {
public:
  explicit UnionMembers(const llvm::Module& module) : module_(module) {}

  /// Whether its statement selects a member with the name of one, or cannot be read.
  bool may_be_named_by(const llvm::Instruction& access);

private:
  /// With each, whether it may be that of an anonymous union, which C++ names with no dot.
  const llvm::StringMap<bool>& names();

  const llvm::Module& module_;
  std::optional<llvm::StringMap<bool>> names_;
};

} // namespace ctlpool::pass
