#pragma once

#include <llvm/IR/Instructions.h>

#include "support/variadic_kinds.hpp"

namespace ctlpool::pass {

support::VariadicKind variadic_kind_of(const llvm::Use& argument);

/// Has each va_list know the kinds of its arguments: see program/argument_lists.hpp.
void describe_variadic_calls(llvm::Function& function);

} // namespace ctlpool::pass
