#pragma once

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

/// libstdc++ asserts nothing in the operator[], front() and back() of a vector<bool>, so this does.
void check_bit_vectors(llvm::Module& module);

} // namespace ctlpool::pass
