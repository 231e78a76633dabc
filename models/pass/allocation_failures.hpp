#pragma once

#include <llvm/IR/Module.h>

// Stopping for lack of memory is no fault. So by default an allocation may fail only where the
// program says that it carries on: it tests the result, or a handler for bad_alloc is on the stack.
// Each such place is a handler, and has a number.
namespace ctlpool::pass {

/// It comes before optimisation. The function attribute that it obeys is in
/// support/allocation_failures.hpp.
void let_allocations_fail(llvm::Module& module);

} // namespace ctlpool::pass
