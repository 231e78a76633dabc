#pragma once

#include <llvm/IR/Instructions.h>

// What a function does with the result of a call that may fail, in code that is not optimised.
namespace ctlpool::pass {

struct ResultUses {
  /// A branch depends on it, before anything is reached through it, and both ways go on.
  bool is_tested = false;
  /// Each such branch is a whole condition, so none can be the first half of an assertion.
  bool is_tested_alone = false;
  /// It goes to the caller, and nothing is reached through it before.
  bool is_returned = false;
};

ResultUses uses_of_result(llvm::CallBase& call);

/// Whether the program ends, with no further choice, once it has come to this block.
bool leads_straight_to_a_stop(const llvm::BasicBlock* block);

} // namespace ctlpool::pass
