#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// Finds the loops that poll a fixed number of times, and lets the engine end each as soon as its
/// remaining rounds could all go the way of the last. See machine/spin_rounds.hpp.
void shorten_bounded_spins(llvm::Module& module);

} // namespace ctlpool::pass
