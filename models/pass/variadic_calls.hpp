#pragma once

#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "support/variadic_kinds.hpp"

namespace ctlpool::pass {

support::VariadicKind variadic_kind_of(const llvm::Use& argument);

/// Before optimisation: has the runtime look at a va_list before and after each va_arg.
void check_arguments_taken(llvm::Function& function);

/// These two come before and after check_members(). They hand the bounds of members on to a
/// variadic function, whose format the caller does not know.
void ask_for_variadic_bounds(llvm::Module& module);
void pass_variadic_bounds(llvm::Module& module);

/// Has each va_list know the kinds of its arguments: see program/argument_lists.hpp.
void describe_variadic_calls(llvm::Function& function);

} // namespace ctlpool::pass
