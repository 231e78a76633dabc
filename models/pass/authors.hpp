#pragma once

#include <llvm/IR/Instruction.h>

#include "engine/cached/abi/abi.hpp"

namespace ctlpool::pass {

/// Says whose atomic operation the instruction is, once the access has its orders.
void attribute(engine::cached::AtomicAccess& access, const llvm::Instruction& instruction);

} // namespace ctlpool::pass
