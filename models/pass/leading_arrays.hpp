#pragma once

#include <llvm/IR/Type.h>
#include <llvm/IR/Use.h>

namespace ctlpool::pass {

/// Clang writes the same constant for a global structure and for an array that it starts with.
/// Where the text does not tell them apart, this goes by the use: see members.hpp.
void mark_leading_array(llvm::Use& use, llvm::Type* whole);

/// For a constant that may be an array of that extent, or the whole that starts with it. An access
/// beyond the array gives `incomplete`.
void mark_as_array_or_whole(llvm::Use& use, std::uint64_t extent);

} // namespace ctlpool::pass
