#pragma once

#include <llvm/IR/Instructions.h>

// Changes that let more local variables become values. Each keeps the bytes that are read and
// written between any two operations of a thread.
namespace ctlpool::pass {

/// std::min and its like return the address of one variable or another, which is read at once.
/// This reads first, and then chooses.
void read_before_choosing(llvm::PHINode& address);

/// Turns the copies and fills of a small variable into loads and stores of words. Returns whether
/// there were any.
bool split_copies_of(llvm::AllocaInst& local);

} // namespace ctlpool::pass
