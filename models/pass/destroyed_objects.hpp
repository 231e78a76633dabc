#pragma once

#include <llvm/IR/Module.h>

#include "engine/cached/abi/tag_abi.hpp"

// An object that is destroyed in place leaves its bytes marked, until a new one is made there or
// they are written as something else. Meanwhile no method may be called on it, and no member of it
// assigned. The storage of an optional or a deque is the library's, so there any write is a fault.
namespace ctlpool::pass {

/// Before optimisation: marks the ends, and what the program's own code may not do afterwards.
/// Returns the functions that act for the program, if a container has storage to spare.
llvm::SmallVector<llvm::Function*> mark_destroyed_objects(llvm::Module& module);

/// For such a function, once its accesses have their types. The engine sees for itself if one with
/// a type lies in spare storage, and this checks the others.
void keep_out_of_spare_storage(llvm::Function& function);

void demand_of_bytes(llvm::Instruction& use, llvm::Value* address, llvm::Value* size,
                     engine::cached::Demand demand);

/// Afterwards: whether this is the address of a member of a class whose objects can be destroyed.
bool is_in_a_class_with_a_destructor(const llvm::Value* member);

} // namespace ctlpool::pass
