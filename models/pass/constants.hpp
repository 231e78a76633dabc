#pragma once

#include <cstdint>
#include <optional>

#include <llvm/IR/Module.h>

namespace ctlpool::pass {

std::optional<std::uint64_t> constant_in(const llvm::Value* value);

/// Tells the engine where the program's image lies, and of a constant that looks like an address.
void describe_constants(llvm::Module& module);

} // namespace ctlpool::pass
