#pragma once

#include <llvm/IR/DebugInfo.h>

namespace ctlpool::pass {

/// Finds the types that a program's text names, for what leaves no type in the code.
class NamedTypes {
public:
  explicit NamedTypes(const llvm::Module& module) : module_(module) {}

  /// Null unless the name has one meaning in that function.
  const llvm::DIType* find(llvm::StringRef name, const llvm::Function& function);
  bool is_a_member_of_a_union(llvm::StringRef name);
  llvm::DebugInfoFinder& all();

private:
  const llvm::Module& module_;
  std::optional<llvm::DebugInfoFinder> all_; // it takes long, and few programs need it
};

} // namespace ctlpool::pass
