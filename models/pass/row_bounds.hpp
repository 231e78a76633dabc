#pragma once

#include <llvm/IR/Use.h>

namespace ctlpool::pass {

/// If the operand is a row of a matrix, gives the pointers that are made from it its bounds: see
/// members.hpp. Returns whether it is one.
bool mark_if_a_row(llvm::Use& use);

} // namespace ctlpool::pass
