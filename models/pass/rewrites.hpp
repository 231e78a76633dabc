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

/// The compiled library takes a std::exception_ptr by its address, and keeps nothing of that. So it
/// gets a copy, and the variable itself need not be in memory.
void pass_copies_of_exception_pointers(llvm::Module& module);

} // namespace ctlpool::pass
