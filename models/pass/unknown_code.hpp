#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Has a run of the program stop at each thing that the checker cannot model. Only globals that are
/// too large end the process, with a message.
void stop_at_unknown_code(llvm::Module& module);

} // namespace ctlpool::pass
