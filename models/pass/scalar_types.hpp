#pragma once

#include <llvm/IR/Module.h>

#include "pass/tag_maps.hpp"

// The numbers of scalar types, from clang's tags for alias analysis and from debug information. A
// type that is not followed has 0.
namespace ctlpool::pass {

bool has_strict_aliasing(const llvm::Module& module);

/// That of the access which the tag describes. The tag may be null.
Tag type_in_tag(const llvm::Module& module, const llvm::MDNode* tag);
/// It is 0 for anything but a scalar.
Tag type_of_scalar(const llvm::Module& module, const llvm::DIType* type);

/// The bits of a tag that name this structure. Only one for which this has been asked gets them in
/// the maps of types_within().
Tag tag_of_owner(const llvm::Module& module, const llvm::DIType* structure);
/// The same bits in a destroyed byte, which have numbers of their own.
Tag tag_of_ended_class(const llvm::Module& module, const llvm::DICompositeType& type);

/// For one element, if the type is an array. Unions, bit-fields and padding have 0.
Tags types_within(const llvm::Module& module, const llvm::DIType* type);
bool has_a_type(const Tags& types);

/// The name in an access's tag of the outermost structure, or else of the scalar. It may be empty.
llvm::StringRef base_type_of(const llvm::Instruction& access);

} // namespace ctlpool::pass
