#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/InstrTypes.h>

namespace ctlpool::pass {

/// A value, and the tests that have been made and must have a certain result for it to be used.
struct LiveValue {
  llvm::Value* value;
  llvm::SmallVector<std::pair<llvm::Value*, bool>, 1> only_if;
};

/// What a function can still use once a call has returned or thrown.
struct Live {
  llvm::SmallVector<LiveValue> values;
  llvm::SmallVector<llvm::Value*> objects; // allocas, and arguments that are passed by value
};

/// Computes each pure function of one variable right where that variable is defined. A value of
/// which only tests are used later then dies at once, and states that agree on the tests merge.
void hoist_tests(llvm::Function& function);

llvm::DenseMap<llvm::CallBase*, Live> live_across(llvm::Function& function,
                                                  llvm::ArrayRef<llvm::CallBase*> calls);

} // namespace ctlpool::pass
