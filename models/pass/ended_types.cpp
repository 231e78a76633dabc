#include "pass/ended_types.hpp"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>

#include "pass/declarations.hpp"
#include "pass/member_markers.hpp"
#include "pass/program.hpp"
#include "pass/scalar_types.hpp"

namespace ctlpool::pass {
namespace {

/// As the demangler gives it. A class that only one file knows has no mangled name in the debug
/// information.
std::string name_of_class_of(const llvm::Function& destructor) {
  const std::string name = llvm::demangle(destructor.getSubprogram()->getLinkageName());
  return name.substr(0, name.rfind("::~"));
}

bool is_a_detail_of(const llvm::DICompositeType& inner, const llvm::DICompositeType& owner) {
  return is_library_file(owner.getFilename()) && is_library_file(inner.getFilename()) &&
         (inner.getName().starts_with("_") || inner.getName().starts_with("tuple<"));
}

/// What lies in a union or in an array of bytes does not count, since it may outlive the whole.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the type
bool is_part_of(const llvm::DICompositeType& inner, const llvm::DIType* whole,
                bool only_as_a_base) {
  const llvm::DICompositeType* const outer = as_a_class(whole);
  if (outer == nullptr || outer == &inner) return outer != nullptr;
  bool is_found = false;
  for (const llvm::DIDerivedType* part : parts_of(*outer)) {
    if (only_as_a_base ? part->getTag() == llvm::dwarf::DW_TAG_inheritance
                       : outer->getTag() != llvm::dwarf::DW_TAG_union_type)
      is_found = is_found || is_part_of(inner, part->getBaseType(), only_as_a_base);
  }
  return is_found;
}

} // namespace

// NOLINTBEGIN(misc-no-recursion): as deep as the type
std::optional<std::uint64_t> EndedTypes::own_byte_of(const llvm::DICompositeType& owner) const {
  if (owner.getTag() == llvm::dwarf::DW_TAG_union_type) return std::nullopt;
  if (owner.isForwardDecl() && owner.getName().starts_with("basic_string<")) return 0;
  std::optional<std::uint64_t> in_a_member;
  for (const llvm::DIDerivedType* part : parts_of(owner)) {
    const llvm::DIType* const type = unqualified(part->getBaseType());
    const bool is_a_base = part->getTag() == llvm::dwarf::DW_TAG_inheritance;
    // An array may be the storage of other objects.
    if (part->isVirtual() || element_of(type) != type ||
        (!is_a_base && !is_library_file(owner.getFilename()) && by_the_program_.contains(type)))
      continue;
    const std::uint64_t offset = part->getOffsetInBits() / CHAR_BIT;
    const llvm::DICompositeType* const inner = as_a_class(type);
    if (inner == nullptr) return offset;
    const std::optional<std::uint64_t> byte = own_byte_of(*inner);
    if (byte && (is_a_base || is_a_detail_of(*inner, owner))) return offset + *byte;
    // A virtual call does not show which class it destroys.
    if (byte && !in_a_member && inner->getVTableHolder() == nullptr &&
        !is_library_file(owner.getFilename()))
      in_a_member = offset + *byte;
  }
  return in_a_member;
}

void EndedTypes::add_if_derived(const llvm::DIType* type) {
  const auto* const owner = llvm::dyn_cast_or_null<llvm::DICompositeType>(type);
  if (owner == nullptr || !is_the_programs_own(owner->getFilename())) return;
  for (const llvm::DIDerivedType* part : parts_of(*owner)) {
    if (part->getTag() != llvm::dwarf::DW_TAG_inheritance) continue;
    const llvm::DIType* const base = unqualified(part->getBaseType());
    add_if_derived(base);
    if (by_the_program_.contains(base)) by_the_program_.insert(owner);
    if (has(base) && types_.insert(owner).second) add_class(*owner);
  }
}

void EndedTypes::add_owned(const llvm::DIType* type) {
  has_ends = has_owned_ends = true;
  const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(type));
  if (whole == nullptr || !owned_.insert(whole).second) return;
  for (const llvm::DIDerivedType* part : parts_of(*whole)) add_owned(part->getBaseType());
}
// NOLINTEND(misc-no-recursion)

Tag EndedTypes::tag_after_end_of(const llvm::DIType* type) {
  using namespace engine::cached;
  const llvm::DICompositeType* const owner = as_a_class(type);
  if (owner == nullptr)
    return type == nullptr ? 0
                           : std::max<Tag>(kind_of_type(type_of_scalar(module_, element_of(type))),
                                           character_type);
  if (!is_the_programs_own(owner->getFilename())) return 0;
  return named_in_tags_[owner] = tag_of_ended_class(module_, *owner) |
                                 (data_size_of(owner) == 0 ? is_of_an_empty_class : 0);
}

Tags EndedTypes::ends_that_reach(const llvm::DICompositeType& owner) const {
  Tags tags;
  // A plain member's class may also be that of the link in a free list. A virtual destructor is
  // called by the name of a base.
  const bool may_be_a_link = !has(&owner) && data_size_of(&owner) != 0;
  for (const auto& [ended, tag] : named_in_tags_) {
    if (is_part_of(owner, ended, may_be_a_link) || is_part_of(*ended, &owner, true))
      tags.push_back(tag);
  }
  return tags;
}

void EndedTypes::add_class(const llvm::DICompositeType& owner) {
  if (!owner.getIdentifier().empty()) tags_[owner.getIdentifier()] = true;
  if (!is_the_programs_own(owner.getFilename())) return;
  for (const llvm::DIDerivedType* part : parts_of(owner)) {
    if (!part->getName().empty())
      members_.emplace(std::pair(size_in_bytes(&owner), part->getOffsetInBits() / CHAR_BIT),
                       part->getName());
  }
}

void EndedTypes::add_class_of(const llvm::Function& destructor) {
  const llvm::DICompositeType* const owner = class_of(destructor);
  if (owner == nullptr) return;
  if (types_.insert(owner).second) add_class(*owner);
  if (owner->getIdentifier().empty() && is_the_programs_own(destructor))
    names_of_local_classes_.insert("typeinfo name for " + name_of_class_of(destructor));
}

void EndedTypes::add_plain(const llvm::DIType* type) {
  type = element_of(type);
  // A copy of pointers may be how a program takes its storage back.
  if (type != nullptr && type->getTag() != llvm::dwarf::DW_TAG_pointer_type &&
      types_.insert(type).second && as_a_class(type) != nullptr)
    add_class(*as_a_class(type));
}

bool EndedTypes::has_tag(llvm::StringRef tag) {
  const auto [entry, is_new] = tags_.try_emplace(tag, false);
  if (is_new) entry->second = names_of_local_classes_.contains(llvm::demangle(tag));
  return entry->second;
}

bool EndedTypes::has_member(const llvm::GetElementPtrInst& step) const {
  const std::optional<Field> field = field_named_by(&step);
  if (!field) return false;
  const llvm::StructLayout& layout = *step.getDataLayout().getStructLayout(field->structure);
  const auto [first, last] =
      members_.equal_range({layout.getSizeInBytes(), layout.getElementOffset(field->index)});
  return std::any_of(first, last, [&](const auto& member) {
    llvm::StringRef name = step.getName(); // with a number, if it is not the first
    return name.consume_front(member.second) && name.ltrim("0123456789").empty();
  });
}

} // namespace ctlpool::pass
