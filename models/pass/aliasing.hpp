#pragma once

#include <llvm/IR/Module.h>

#include "pass/scalar_types.hpp"

// A byte has the scalar type that it was declared or last written as, and an access must agree
// with that. The types come from clang's tags for alias analysis, which say nothing of characters,
// unions and may_alias, and from the front end's notes, which say more of pointers and members.
namespace ctlpool::pass {

/// Before any map of types is made: numbers the structures whose members the program accesses.
void number_owners(llvm::Module& module);

/// Before optimisation: describes the loads and stores of a program, declares the types that
/// copies write, and takes clang's tags away from the optimiser.
void mark_access_types(llvm::Module& module);

} // namespace ctlpool::pass
