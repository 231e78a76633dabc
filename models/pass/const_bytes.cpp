#include "pass/const_bytes.hpp"

#include <llvm/BinaryFormat/Dwarf.h>

#include "pass/declarations.hpp"
#include "pass/notes.hpp"
#include "pass/program.hpp"

namespace ctlpool::pass {
namespace {

bool is_declared_const(const llvm::DIType* type) {
  using namespace llvm::dwarf;
  while (type != nullptr && (type->getTag() == DW_TAG_array_type || unqualified(type) != type)) {
    if (type->getTag() == DW_TAG_const_type) return true;
    const auto* const array = llvm::dyn_cast<llvm::DICompositeType>(type);
    type = array != nullptr ? array->getBaseType()
                            : llvm::cast<llvm::DIDerivedType>(type)->getBaseType();
  }
  return false;
}

/// An object that is made in a buffer, as by std::function, is no part of the const one around it.
bool may_hold_an_object(const llvm::DIDerivedType& member, const llvm::DICompositeType& owner) {
  const llvm::DIType* const element = element_of(member.getBaseType());
  if (element == unqualified(member.getBaseType()) || size_in_bytes(element) != 1) return false;
  if (is_library_file(owner.getFilename()))
    return member.getName() != "_M_local_buf" && member.getName() != "_M_elems";
  return owner.getTag() == llvm::dwarf::DW_TAG_union_type || member.getAlignInBits() != 0 ||
         owner.getAlignInBits() != 0;
}

/// It may lie where a neighbour does.
bool is_an_empty_class(const llvm::DIType* type) {
  const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(unqualified(type));
  return whole != nullptr && whole == element_of(type) &&
         whole->getTag() != llvm::dwarf::DW_TAG_enumeration_type && size_in_bytes(whole) <= 1 &&
         llvm::none_of(parts_of(*whole), [](const llvm::DIDerivedType* part) {
           return llvm::isa_and_nonnull<llvm::DIBasicType>(element_of(part->getBaseType()));
         });
}

/// A store to a bit-field may reach from the start of its run to the next other member.
void share_with_bit_field(llvm::MutableArrayRef<Tag> bytes, const llvm::DIDerivedType& field,
                          const llvm::DICompositeType& owner) {
  const std::uint64_t first =
      llvm::cast<llvm::ConstantInt>(field.getStorageOffsetInBits())->getZExtValue() / CHAR_BIT;
  std::uint64_t end = std::min(size_in_bytes(&owner), bytes.size());
  for (const llvm::DIDerivedType* other : parts_of(owner)) {
    if (!other->isBitField() && other->getOffsetInBits() > field.getOffsetInBits())
      end = std::min(end, other->getOffsetInBits() / CHAR_BIT);
  }
  for (std::uint64_t byte = first; byte < end; ++byte) {
    if (bytes[byte] != 0) bytes[byte] |= engine::cached::shares_with_a_bit_field;
  }
}

void add_const_bit_fields(Tags& bytes, const llvm::DICompositeType& owner) {
  auto fields = parts_of(owner);
  llvm::erase_if(fields, [](const llvm::DIDerivedType* part) { return !part->isBitField(); });
  for (const llvm::DIDerivedType* field : fields) {
    if (!is_declared_const(field->getBaseType())) continue;
    bytes.resize(size_in_bytes(&owner));
    for (std::uint64_t bit = 0; bit < field->getSizeInBits(); ++bit)
      bytes[(field->getOffsetInBits() + bit) / CHAR_BIT] = engine::cached::is_const_part;
  }
  for (const llvm::DIDerivedType* field : fields) {
    if (!is_declared_const(field->getBaseType())) share_with_bit_field(bytes, *field, owner);
  }
}

} // namespace

llvm::DenseSet<const llvm::DIType*> ConstBytes::classes_with_const_parts() const {
  llvm::DenseSet<const llvm::DIType*> classes;
  for (auto types = llvm::to_vector(with_const_parts_); !types.empty();) {
    const auto* const whole =
        llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(types.pop_back_val()));
    if (whole == nullptr || !classes.insert(whole).second) continue;
    for (const llvm::DIDerivedType* part : parts_of(*whole)) types.push_back(part->getBaseType());
  }
  return classes;
}

// NOLINTBEGIN(misc-no-recursion): as deep as the type

const Tags& ConstBytes::of(const llvm::DIType* type) {
  const auto [entry, is_new] = known_.try_emplace(type);
  Tags& bytes = entry->second;
  if (!is_new) return bytes;
  if (is_declared_const(type)) {
    bytes.assign(size_in_bytes(element_of(type)), engine::cached::is_const_byte);
    open_parts(bytes, element_of(type));
  } else {
    bytes = const_members_of(type);
  }
  if (llvm::all_of(bytes, [](Tag byte) { return byte == 0; })) bytes.clear();
  return bytes;
}

Tags ConstBytes::as_parts(const llvm::DIType* type) {
  if (is_an_empty_class(type)) return {};
  Tags bytes = of(type);
  for (Tag& byte : bytes) {
    if (byte != 0) byte = (byte & ~engine::cached::is_const_byte) | engine::cached::is_const_part;
  }
  if (!bytes.empty()) with_const_parts_.insert(type);
  return bytes;
}

Tags ConstBytes::const_members_of(const llvm::DIType* type) {
  const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(type));
  if (whole == nullptr || whole->getTag() == llvm::dwarf::DW_TAG_union_type) return {};
  Tags bytes;
  for (const llvm::DIDerivedType* part : parts_of(*whole)) {
    if (part->isBitField() || part->isVirtual() || is_an_empty_class(part->getBaseType())) continue;
    const Tags inner = as_parts(part->getBaseType());
    if (!inner.empty()) bytes.resize(size_in_bytes(whole));
    // A later member may lie in the padding at the end of an earlier one.
    const std::size_t first = part->getOffsetInBits() / CHAR_BIT;
    const std::size_t end = std::min(first + size_in_bytes(part->getBaseType()), bytes.size());
    for (std::size_t byte = first; byte < end; ++byte)
      bytes[byte] = inner.empty() ? 0 : inner[(byte - first) % inner.size()];
  }
  add_const_bit_fields(bytes, *whole);
  if (!bytes.empty()) with_const_parts_.insert(type);
  return bytes;
}

/// `bytes` starts with an object of that type, and reaches to the end of the whole.
void ConstBytes::open_parts(llvm::MutableArrayRef<Tag> bytes, const llvm::DIType* type) {
  const auto* const whole = llvm::dyn_cast_or_null<llvm::DICompositeType>(element_of(type));
  if (whole == nullptr || whole->getTag() == llvm::dwarf::DW_TAG_enumeration_type) return;
  const std::size_t size = size_in_bytes(whole);
  if (whole->isForwardDecl()) {
    std::ranges::fill(size != 0 ? bytes.take_front(size_in_bytes(type)) : bytes, 0);
    return;
  }
  for (std::size_t done = 0; size != 0 && done < std::min(size_in_bytes(type), bytes.size());
       done += size) {
    for (const llvm::DIDerivedType* member : parts_of(*whole))
      open_member(bytes.drop_front(done), *member, *whole);
  }
}

void ConstBytes::open_member(llvm::MutableArrayRef<Tag> bytes, const llvm::DIDerivedType& member,
                             const llvm::DICompositeType& owner) {
  if (member.isVirtual()) { // a base, which may be anywhere after this
    Tags base(size_in_bytes(member.getBaseType()), engine::cached::is_const_byte);
    open_parts(base, member.getBaseType());
    if (base.empty() || llvm::is_contained(base, 0)) std::ranges::fill(bytes, 0);
    return;
  }
  const bool is_mutable = !tags_among(member.getAnnotations(), support::mutable_tag).empty();
  if (member.isBitField()) {
    if (is_mutable) share_with_bit_field(bytes, member, owner);
    return;
  }
  bytes =
      bytes.drop_front(std::min<std::size_t>(member.getOffsetInBits() / CHAR_BIT, bytes.size()));
  if (is_mutable || (!member.getName().empty() && may_hold_an_object(member, owner)))
    std::ranges::fill(bytes.take_front(member.getSizeInBits() / CHAR_BIT), 0);
  else open_parts(bytes, member.getBaseType());
}
// NOLINTEND(misc-no-recursion)

} // namespace ctlpool::pass
