#pragma once

#include <map>
#include <optional>

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Instructions.h>

#include "pass/tag_maps.hpp"

namespace ctlpool::pass {

/// The types whose objects may be destroyed in a program while their storage stays.
class EndedTypes {
public:
  explicit EndedTypes(const llvm::Module& module) : module_(module) {}

  /// What the bytes of such an object say of it once it has ended. The type may be null.
  Tag tag_after_end_of(const llvm::DIType* type);
  /// Those tags of the classes with which an object of this one ends.
  [[nodiscard]] Tags ends_that_reach(const llvm::DICompositeType& owner) const;

  void add_class_of(const llvm::Function& destructor);
  /// For one that may have no destructor.
  void add_plain(const llvm::DIType* type);
  /// The program's own code destroys such an object, which may be a member of one that lives on.
  /// The type is null if a virtual call hides it.
  void add_destroyed_by_the_program(const llvm::DIType* type) { by_the_program_.insert(type); }
  /// Clang calls the destructor of a base in the place of one that would do nothing else.
  void add_if_derived(const llvm::DIType* type);
  /// For the elements of the library's storage.
  void add_owned(const llvm::DIType* type);

  [[nodiscard]] bool has(const llvm::DIType* type) const { return types_.contains(type); }
  [[nodiscard]] bool owns(const llvm::DICompositeType* type) const { return owned_.contains(type); }
  /// By the outermost name in the tag of an access.
  bool has_tag(llvm::StringRef tag);
  /// Whether the step leads to a member of such a class of the program's.
  [[nodiscard]] bool has_member(const llvm::GetElementPtrInst& step) const;

  /// A byte that ends only with the whole object. Other members may be destroyed and made again
  /// while it lives.
  [[nodiscard]] std::optional<std::uint64_t> own_byte_of(const llvm::DICompositeType& owner) const;

  bool has_ends = false;
  bool may_lack_derived_classes = false;
  bool has_owned_ends = false;
  bool has_spare_storage = false;

private:
  void add_class(const llvm::DICompositeType& owner);

  const llvm::Module& module_;
  llvm::MapVector<const llvm::DICompositeType*, Tag> named_in_tags_;
  llvm::DenseSet<const llvm::DIType*> types_;
  llvm::DenseSet<const llvm::DIType*> by_the_program_;
  llvm::DenseSet<const llvm::DICompositeType*> owned_; // with their parts
  llvm::StringMap<bool> tags_;
  llvm::StringSet<> names_of_local_classes_;
  /// By the size of the class and the member's offset. The linker gives one name to the structures
  /// of different files that have one layout, but a step keeps the name of its member.
  std::multimap<std::pair<std::uint64_t, std::uint64_t>, llvm::StringRef> members_;
};

} // namespace ctlpool::pass
