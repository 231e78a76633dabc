#pragma once

#include "pass/ended_types.hpp"

// Where an object is destroyed in place: see destroyed_objects.hpp.
namespace ctlpool::pass {

void mark_calls_of_destructors(llvm::Function& function, EndedTypes& ended);

/// For the program's own code. Since C++20, an object with no
/// destructor ends by `p->~T()` and by std::destroy_at too.
void mark_plain_ends(llvm::Function& function, EndedTypes& ended);

/// For a function of the library: the elements of an optional, a deque and a vector.
void mark_ends_of_elements(llvm::Function& function, EndedTypes& ended);

} // namespace ctlpool::pass
