#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ctlpool::pass {

/// If the call gets a pointer to the characters of a std::string, gives that their bounds: see
/// members.hpp.
void mark_characters(llvm::CallBase& call);

} // namespace ctlpool::pass
