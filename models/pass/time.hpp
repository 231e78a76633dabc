#pragma once

#include <llvm/IR/Module.h>

// The stages that concern a program's clock.
namespace ctlpool::pass {

/// The library turns a wait for a duration into one until a time, and afterwards asks the clock
/// how the wait ended. The runtime can often answer both without the clock, which costs states.
void spare_clock_reads(llvm::Function& function);

/// In a program that can read a clock, hands each instruction to the engine when an operand turns
/// out to be a box: see engine/cached/base/time_boxes.hpp.
void follow_times(llvm::Module& module);

// Two parts of that.

/// Tells the engine of each access that could take a box apart, or put a number together.
void watch_bytes_of_boxes(llvm::Function& function);
/// Makes the program's entry point tell it of the constants that have a box's tag.
void declare_lookalike_constants(llvm::Function& entry);

} // namespace ctlpool::pass
