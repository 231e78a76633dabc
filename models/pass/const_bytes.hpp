#pragma once

#include <map>

#include <llvm/ADT/DenseSet.h>

#include "pass/tag_maps.hpp"

namespace ctlpool::pass {

/// Tells which bytes of a const object are const: all but its mutable members, and the buffers in
/// which other objects live.
class ConstBytes {
public:
  /// For one element, if the type is an array. A byte that may change has 0.
  /// A type that is not const has is_const_part for its const members. It is empty
  /// if no byte is const.
  const Tags& of(const llvm::DIType* type);
  /// For an object whose place another may take, even if it is const.
  Tags as_parts(const llvm::DIType* type);
  /// The classes within all the types for which is_const_part has been given.
  [[nodiscard]] llvm::DenseSet<const llvm::DIType*> classes_with_const_parts() const;

private:
  Tags const_members_of(const llvm::DIType* type);
  void open_parts(llvm::MutableArrayRef<Tag> bytes, const llvm::DIType* type);
  void open_member(llvm::MutableArrayRef<Tag> bytes, const llvm::DIDerivedType& member,
                   const llvm::DICompositeType& owner);

  std::map<const llvm::DIType*, Tags> known_;
  llvm::DenseSet<const llvm::DIType*> with_const_parts_;
};

} // namespace ctlpool::pass
