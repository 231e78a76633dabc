#pragma once

#include <llvm/IR/Module.h>

// An object that is destroyed in place leaves its bytes marked, until a new one is made there or
// they are written as something else. Meanwhile no method may be called on it, and no member of it
// assigned. The storage of an optional or a deque is the library's, so there any write is a fault.
namespace ctlpool::pass {

/// Before optimisation: marks the ends, and what the program's own code may not do afterwards.
void mark_destroyed_objects(llvm::Module& module);

/// Afterwards: whether this is the address of a member of a class whose objects can be destroyed.
bool is_in_a_class_with_a_destructor(const llvm::Value* member);

} // namespace ctlpool::pass
