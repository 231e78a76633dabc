#pragma once

#include "pass/const_bytes.hpp"

// What the files behind seals.hpp share.
namespace ctlpool::pass {

inline constexpr llvm::StringLiteral seal_variable = "ctlpool_seal_variable";
inline constexpr llvm::StringLiteral seal_parts = "ctlpool_seal_parts";
inline constexpr llvm::StringLiteral unseal_variable = "ctlpool_unseal_variable";
inline constexpr llvm::StringLiteral seal_result = "ctlpool_seal_result";
inline constexpr llvm::StringLiteral unseal_result = "ctlpool_unseal_result";

/// Its variables, parameters and temporaries.
void seal_locals_of(llvm::Function& function, ConstBytes& const_bytes);
/// Those whose initialisers it runs.
void seal_initialised_globals(llvm::Function& function, ConstBytes& const_bytes);
/// The others.
void seal_globals(llvm::Module& module, ConstBytes& const_bytes);
/// A destructor may write to the const parts of its object.
void unseal_in_destructors(llvm::Module& module, const ConstBytes& const_bytes);

} // namespace ctlpool::pass
