#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "engine/cached/abi/abi.hpp"

// The pass turns ordinary code into code that the cached engine can stop, inspect and
// rewind. The functions that it calls are declared in engine/cached/abi/abi.hpp.
namespace ctlpool::pass {

/// Gives every undefined value the value 0, so that a state holds nothing left over from other
/// schedules.
void normalise(llvm::Function& function);

/// Makes an exception travel by ordinary returns. The unwinder takes as long as ten steps.
void lower_exceptions(llvm::Function& function);

/// Reports plain loads and stores to the engine, and has it perform atomic ones.
void hook_accesses(llvm::Function& function);

engine::cached::MemoryOrder order_of(llvm::AtomicOrdering order);

/// Before each call that may reach the scheduler, writes down what the function can still use.
void record_frames(llvm::Module& module);

bool is_declared_by_the_checker(const llvm::GlobalValue& symbol);
/// Whether the call goes to code that is neither in this module nor part of the checker.
bool calls_opaque_code(const llvm::CallBase& call);

void zero_after(llvm::Instruction& place, llvm::AllocaInst& object);

/// Declares a function of the engine.
llvm::FunctionCallee hook(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                          llvm::ArrayRef<llvm::Type*> parameters);

/// Calls one. It returns nothing, unless a result is given.
llvm::CallInst* emit(llvm::IRBuilder<>& builder, llvm::StringRef name,
                     llvm::ArrayRef<llvm::Value*> arguments, llvm::Type* result = nullptr);

/// Where the variable's lifetime starts, or where it ends.
llvm::SmallVector<llvm::Instruction*> markers_of(llvm::AllocaInst& local, llvm::Intrinsic::ID kind);

/// Fails the compilation, at the instruction's source line.
void refuse(const llvm::Instruction& instruction, const llvm::Twine& what);

} // namespace ctlpool::pass
