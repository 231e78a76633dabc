#pragma once

#include <llvm/IR/Function.h>

// The uses of a null pointer that are undefined though they touch no memory: a call of a method, a
// reference, and arithmetic. A test would keep a local variable in memory, so each starts as a
// marker.
namespace ctlpool::pass {

/// Before optimisation.
void mark_null_uses(llvm::Function& function);
/// Removes the markers of pointers that have turned out to lead to a variable or a member.
void unmark_non_null_uses(llvm::Function& function);
/// After optimisation: turns the others into tests.
void check_null_uses(llvm::Function& function);

} // namespace ctlpool::pass
