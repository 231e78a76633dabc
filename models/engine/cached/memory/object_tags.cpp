#include "engine/cached/memory/object_tags.hpp"

#include <algorithm>
#include <climits>
#include <cstring>
#include <string>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

std::string describe_type(Tag type) {
  if (kind_of_type(type) == any_pointer_type) return "a pointer";
  const std::string name(scalar_types.at(kind_of_type(type)));
  return (name.find("int") != std::string::npos || name[0] == 'e' ? "an " : "a ") + name;
}

} // namespace

Block* ObjectTags::block_at(Address address, std::size_t& size) const {
  Block* const block = heap_.find(address);
  if (block == nullptr || !block->holds(address, 1)) return nullptr;
  size = std::min(size, block->start + block->size - address);
  return block;
}

std::span<const Tag> ObjectTags::tags_at(Address address, std::size_t size) const {
  const Block* const block = block_at(address, size);
  if (block == nullptr || !block->contents.has_tags) return {};
  return {tags_of(address), size};
}

std::span<Tag> ObjectTags::edit(Block& block, Address address, std::size_t size) {
  if (tags_ == nullptr) {
    const HostScope host;
    static const support::Region tags((Heap::reserved_size() + word_size) * sizeof(Tag));
    tags_ = tags.as<Tag>();
  }
  if (!block.contents.has_tags) {
    if (!heap_.is_new(block)) undo_.save(block.contents);
    block.contents.has_tags = true;
    std::memset(tags_of(block.start), 0, block.word_count() * word_size * sizeof(Tag));
  }
  heap_.touch(block, address, size);
  if (!heap_.is_new(block)) undo_.save_around(address_of(tags_of(address)), size * sizeof(Tag));
  return {tags_of(address), size};
}

void ObjectTags::note_type(const Block& block, Address address, std::size_t size, Tag type) {
  for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
    TypeUsage& usage = assumptions_.types_at(block.usage_at(word));
    const Word bytes = byte_mask(word, address, end);
    assumptions_.note_type(usage, bytes, kind_of_type(type));
    if ((type & type_bits) >= first_enumeration_type)
      assumptions_.note_detail(usage, usage.exact_type, bytes, type & type_bits);
    if ((type & owner_bits) != 0)
      assumptions_.note_detail(usage, usage.owner, bytes, type & owner_bits);
  }
}

bool ObjectTags::all_have(const Block& block, Address address, std::size_t size, Tag tag) const {
  if (!block.contents.has_tags) return tag == 0;
  // A fixed tag keeps its owner, whatever is written.
  const Tag ignored = (*tags_of(address) & is_fixed_byte) != 0 && (tag & owner_bits) == 0
                          ? is_fixed_byte | owner_bits
                          : is_fixed_byte;
  Tag differences = 0;
  for (const Tag other : std::span(tags_of(address), size)) differences |= other ^ tag;
  return (differences & ~(ignored | starts_an_end_node)) == 0;
}

Word ObjectTags::hash_of(Address word, Word mixed) const {
  Hasher hasher;
  Tag any = 0;
  for (const Tag tag : std::span(tags_of(word), word_size)) {
    const bool type_matters = (mixed & 1U) != 0 || (tag & is_destroyed_byte) != 0;
    const Tag kept = tag & (type_matters ? ~is_const_byte : always_in_state);
    hasher.add(kept);
    any |= kept;
    mixed >>= CHAR_BIT;
  }
  return any == 0 ? 0 : Hasher::of(hasher.value());
}

Tag ObjectTags::tag_of_value(const Block* block, Address byte) const {
  if (block != nullptr) {
    const Tag tag = block->contents.has_tags ? *tags_of(byte) : 0;
    return has_a_fixed_type(tag) || shadows_.load(block, byte, 1) == 0 ? tag : 0;
  }
  const auto next = constants_.upper_bound(byte);
  if (next == constants_.begin()) return 0;
  const auto& [start, constant] = *std::prev(next);
  return byte - start < constant.size ? as_declared(constant.types.at(byte - start)) : 0;
}

Tag ObjectTags::after_write(Tag tag, Tag type) {
  if (has_a_fixed_type(tag)) return tag;
  // The program may do as it likes with the storage of an object that it has destroyed.
  const bool is_taken_back = (tag & (is_destroyed_byte | is_owned_byte)) == is_destroyed_byte;
  const Tag seals = (tag & is_in_raw_storage) != 0 ? 0 : const_bits;
  return type | (tag & (seals | starts_an_end_node | (is_taken_back ? 0 : is_fixed_byte)));
}

/// The caller has saved the tag.
void ObjectTags::give_type(const Block& block, Address byte, Tag type) {
  Tag& tag = *tags_of(byte);
  if (has_a_fixed_type(tag) && !may_be_used_as(tag, type)) report_type(tag, "written", type);
  tag = after_write(tag, type) | (tag & const_bits);
  note_type(block, byte, 1, type);
}

void ObjectTags::require_writable(std::span<const Tag> tags, std::uint32_t description) const {
  if (!has_any(tags, is_const_byte | is_const_part)) return;
  for (const Tag tag : tags) {
    if ((tag & (is_const_byte | is_const_part)) == 0 ||
        ((tag & shares_with_a_bit_field) != 0 && (description & writes_a_free_bit_field) != 0))
      continue;
    if ((tag & is_in_raw_storage) == 0) report_const(tag);
    // No name can write to a const member, so one with an owner is that of the next object.
    if (!is_a_type(description) ||
        ((description & owner_bits) == 0 && may_be_used_as(tag, description)))
      assumptions_.note_gap(
          {"a write to a const member of an object in raw storage, which may also be the next use "
           "of that storage; destroy the object first",
           ""});
  }
}

void ObjectTags::judge_write_after_end(Address address, std::uint32_t description) const {
  const Tag tag = *tags_of(address);
  if ((tag & (is_destroyed_byte | is_of_an_empty_class)) != is_destroyed_byte ||
      (description & (writes_to_a_member | writes_for_the_program)) == 0)
    return;
  const Tag kind = kind_of_type(tag);
  const bool is_owned = (tag & is_owned_byte) != 0;
  const bool has_its_type = kind != 0 && kind == kind_of_type(description);
  // A free list takes storage back by writing a pointer, and an arena by writing bytes.
  if ((description & writes_to_a_member) != 0 || is_spare(tag) ||
      (has_its_type && (is_owned || (kind != any_pointer_type && kind != character_type))))
    report_destroyed(address, "an object is written to after it was destroyed");
  if (has_its_type || is_owned)
    assumptions_.note_gap({"a write to a destroyed object, which may also be the next use of its "
                           "storage; make a new object there with placement new",
                           ""});
}

// ---- Accesses

void ObjectTags::write(Block& block, Address address, std::size_t size, std::uint32_t description) {
  if (block.contents.is_sealed) report_const(is_const_byte);
  const Tag type = is_a_type(description) ? description & type_and_owner_bits : 0;
  if (all_have(block, address, size, type)) [[likely]]
    return;
  const std::span<const Tag> old(tags_of(address), block.contents.has_tags ? size : 0);
  require_writable(old, description);
  if ((description & writes_a_free_bit_field) != 0 && has_any(old, shares_with_a_bit_field)) return;
  if (!old.empty()) judge_write_after_end(address, description);
  if (type != 0) note_type(block, address, size, type);
  std::size_t fixed = 0;
  for (const Tag tag : old) {
    if (!has_a_fixed_type(tag)) continue;
    if (!may_be_used_as(tag, type)) report_type(tag, "written", type);
    ++fixed;
  }
  if (fixed == size) return;
  for (Tag& tag : edit(block, address, size)) tag = after_write(tag, type);
}

void ObjectTags::overwrite(Address address, std::size_t size) {
  const Block& block = *heap_.find(address);
  if (size == 0 || !block.holds(address, size)) return;
  if (block.contents.is_sealed) report_const(is_const_byte);
  require_writable(tags_at(address, size), 0);
  forget(address, size);
}

void ObjectTags::forget(Address address, std::size_t size) {
  if (tags_ == nullptr) return;
  const auto without_a_type = [](Tag tag) { return after_write(tag, 0) | (tag & const_bits); };
  const std::span<const Tag> tags = tags_at(address, size);
  if (std::ranges::equal(tags, tags, {}, without_a_type)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) tag = without_a_type(tag);
}

void ObjectTags::check_read(Address address, std::size_t size, std::uint32_t description) {
  Block* const block = heap_.find(address);
  const Tag type = description & type_and_owner_bits;
  if (block != nullptr) {
    if (!block->holds(address, size)) return;
    note_type(*block, address, size, type);
    if (all_have(*block, address, size, type)) return;
  }
  bool has_no_type = block != nullptr;
  for (Address byte = address; byte < address + size; ++byte) {
    const Tag tag = tag_of_value(block, byte);
    const bool has_ended = (tag & is_destroyed_byte) != 0;
    // An undefined byte may be copied, unless a container has no element there.
    if ((block != nullptr && block->contents.has_tags && is_spare(*tags_of(byte))) ||
        (has_ended && kind_of_type(tag) == kind_of_type(type)))
      report_destroyed(address, "an object is read after it was destroyed");
    if (!has_ended && !may_be_used_as(tag, type)) report_type(tag, "read", type);
    has_no_type &= (tag & ~const_bits) == 0;
  }
  if (!has_no_type || (description & read_settles_the_type) == 0 ||
      shadows_.load(block, address, std::min(size, word_size)) != 0)
    return;
  for (Tag& tag : edit(*block, address, size)) {
    if ((tag & ~const_bits) == 0) tag |= type;
  }
}

void ObjectTags::check_copy(Address address, std::size_t size, TagMap types) {
  const Block* const block = heap_.find(address);
  if (block != nullptr && !block->holds(address, size)) return;
  const auto actual_at = [&](std::size_t offset) {
    const Tag tag = tag_of_value(block, address + offset);
    return is_a_type(types.at(offset)) && (tag & is_destroyed_byte) == 0 ? tag : 0;
  };
  const auto has_a_byte = [&](auto is_wanted) {
    for (std::size_t offset = 0; offset < size; ++offset) {
      const Tag tag = actual_at(offset);
      if (is_a_type(tag) && may_be_used_as(tag, types.at(offset)) && is_wanted(tag)) return true;
    }
    return false;
  };
  Tag excused_owner = 0;
  for (std::size_t offset = 0; offset < size; ++offset) {
    const Tag type = types.at(offset);
    if (block != nullptr && is_a_type(type)) note_type(*block, address + offset, 1, type);
    const Tag tag = actual_at(offset);
    if (may_be_used_as(tag, type)) continue;
    // In storage that is used again, a member that was never set has the type of an earlier object.
    const Tag owner = type & owner_bits;
    if (has_a_fixed_type(tag) || !has_a_byte([](Tag /*any*/) { return true; }))
      report_type(tag, "read", type);
    if (owner != 0 && (owner == excused_owner ||
                       has_a_byte([=](Tag other) { return (other & owner_bits) == owner; })))
      excused_owner = owner;
    else
      assumptions_.note_gap({"a copy of a structure in which some members have other types, which "
                             "may be left from an earlier object; set all its members first",
                             ""});
  }
}

void ObjectTags::copy_types(Address to, Address from, std::size_t size) {
  Block* const block = heap_.find(to);
  const Block* const source = heap_.find(from);
  if (block == nullptr || !is_untyped(block->storage) || size == 0 || !block->holds(to, size) ||
      (source != nullptr && (!source->contents.has_tags || !source->holds(from, size))))
    return;
  edit(*block, to, size);
  for (std::size_t done = 0; done < size; ++done) {
    const std::size_t offset = to < from ? done : size - 1 - done; // as memmove goes
    const Tag tag = tag_of_value(source, from + offset);
    if (is_a_type(tag) && (tag & is_destroyed_byte) == 0)
      give_type(*block, to + offset,
                tag & ((tag & owner_bits) == no_such_owner ? type_bits : type_and_owner_bits));
  }
}

// ---- Faults

void ObjectTags::report_type(Tag actual, std::string_view verb, Tag used) const {
  const HostScope host;
  const std::string object = describe_type(actual);
  std::string access = describe_type(used);
  if (have_like_types(actual, used)) access = "a member of a structure that is not there";
  else if (access == object) access = "another";
  execution_.fail(FaultKind::crash,
                  object + " is " + std::string(verb) + " as " + access +
                      ", against the aliasing rules; use memcpy, or pass -fno-strict-aliasing");
}

void ObjectTags::report_const(Tag kind) const {
  execution_.fail(FaultKind::crash,
                  (kind & is_const_byte) != 0
                      ? "a const variable is changed"
                      : "a const member, or a const object in allocated storage, is changed");
}

void ObjectTags::report_destroyed(Address address, std::string_view message) const {
  execution_.note_access(address, 1, Doing::uses);
  const HostScope host;
  const bool is_owned = (*tags_of(address) & is_owned_byte) != 0;
  execution_.fail(FaultKind::use_after_free,
                  std::string(message) + (is_owned ? ", or where a container has no element" : ""),
                  address);
}

} // namespace ctlpool::engine::cached
