#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Asks the engine about each operation whose result could depend on where an object lies. The
/// calls are those of engine/cached/abi/address_abi.hpp.
void watch_addresses(llvm::Module& module);

} // namespace ctlpool::pass
