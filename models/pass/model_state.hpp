#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// The last stage for the model of a scenario. It takes in the state that a patch or an extension
/// brings, and applies stages.hpp.
void instrument_model(llvm::Module& module);

} // namespace ctlpool::pass
