#pragma once

#include <llvm/IR/Module.h>

// The state that a patch or an extension may bring into a scenario's model.
namespace ctlpool::pass {

/// Has each run allocate and construct the user's globals and local statics. They are never
/// destroyed.
void adopt_globals(llvm::Module& module);

/// Ends the search as incomplete at each thread-local variable, and at each call of unseen code
/// that could block or keep state. The executor's native shim has some, which never run.
void stop_at_the_unknown(llvm::Module& module);

} // namespace ctlpool::pass
