#pragma once

#include <llvm/IR/Module.h>

// The stages that concern a program's clock.
namespace ctlpool::pass {

/// The library turns a wait for a duration into one until a time, and afterwards asks the clock
/// how the wait ended. Neither needs the clock, which would cost states.
void spare_clock_reads(llvm::Function& function);

} // namespace ctlpool::pass
