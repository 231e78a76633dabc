#pragma once

#include <llvm/IR/Function.h>

#include "pass/union_members.hpp"

namespace ctlpool::pass {

/// Describes the function's atomic operations, to which clang gives no type. It needs the tags of
/// the other accesses.
void mark_types_of_atomics(llvm::Function& function, UnionMembers& union_members);

} // namespace ctlpool::pass
