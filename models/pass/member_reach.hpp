#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// The values that a marker of members.hpp can reach. All others have no bounds. A function stands
/// for its result.
class MemberReach {
public:
  explicit MemberReach(llvm::Module& module);

  [[nodiscard]] bool has(const llvm::Value* value) const { return reached_.contains(value); }
  [[nodiscard]] bool includes_memory() const { return loads_.empty(); }

  [[nodiscard]] llvm::SmallVector<llvm::CallBase*> calls_of(llvm::Function& function) const;
  [[nodiscard]] llvm::SmallVector<llvm::Function*> callees_of(const llvm::CallBase& call) const;

private:
  void spread(bool enters_memory);
  void follow(const llvm::Use& use);

  llvm::SmallVector<llvm::Function*> targets_;
  llvm::SmallVector<llvm::CallBase*> indirect_calls_;
  llvm::SmallVector<const llvm::Value*> loads_; // until they are reached
  llvm::SmallVector<const llvm::Value*> queue_;
  llvm::DenseSet<const llvm::Value*> reached_;
};

} // namespace ctlpool::pass
