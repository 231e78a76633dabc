#pragma once

#include <llvm/IR/Module.h>

// Clang tests a program's signed arithmetic, as for its sanitizer. Those branches would make every
// operand steer the program, and would take a time for a huge number. So they become calls of the
// engine, which are in engine/cached/abi/value_abi.hpp.
namespace ctlpool::pass {

/// Before optimisation: leaves plain arithmetic, and a marker that keeps its operands.
void mark_overflows(llvm::Function& function);

/// After it: turns the markers that can still fail into checks.
void check_overflows(llvm::Function& function);

} // namespace ctlpool::pass
