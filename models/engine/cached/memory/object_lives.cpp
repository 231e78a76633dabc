// The part of ObjectTags that follows objects as they begin, become const and end.

#include <algorithm>
#include <numeric>

#include "engine/cached/memory/object_tags.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {

void ObjectTags::declare(Address address, std::size_t size, TagMap types) {
  if (!in_model(address)) {
    const HostScope host;
    constants_.try_emplace(address, Constant{size, types});
    return;
  }
  Block* const block = block_at(address, size);
  if (block == nullptr || size == 0) return;
  edit(*block, address, size);
  for (std::size_t offset = 0, place = 0; offset < size; ++offset) {
    const Tag type = types.tags[place];
    place = place + 1 == types.period ? 0 : place + 1;
    if (is_a_type(type)) give_type(*block, address + offset, type);
  }
}

void ObjectTags::fix_types(Address object, std::size_t size, TagMap types) {
  // A variable that has no block of its own would leave its types behind.
  const Block* const block = heap_.find(object);
  if (block != nullptr && (block->start == object || block->storage == Storage::from_new_array))
    fix_elements(object, size, types);
}

void ObjectTags::fix_elements(Address first, std::size_t size, TagMap types) {
  Block* const block = block_at(first, size);
  if (block == nullptr || size == 0) return;
  const std::span<Tag> tags = edit(*block, first, size);
  const std::size_t first_part = std::min(types.period, size);
  std::transform(types.tags, types.tags + first_part, tags.begin(), as_declared);
  for (std::size_t done = first_part; done < size; done *= 2)
    std::copy_n(tags.begin(), std::min(done, size - done), tags.subspan(done).begin());
  // The words of a large block share their records of usage.
  const std::size_t cycle =
      std::lcm(types.period, (block->usage_mask + std::size_t{1}) * word_size);
  for (std::size_t offset = 0, end = 0; offset < std::min(size, cycle); offset = end) {
    while (end < std::min(size, cycle) && tags[end] == tags[offset]) ++end;
    if (tags[offset] != 0) note_type(*block, first + offset, end - offset, tags[offset]);
  }
}

void ObjectTags::clear(Address address, std::size_t size, Tag bits) {
  const std::span<const Tag> tags = tags_at(address, size);
  if (!has_any(tags, bits)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) {
    tag &= ~bits;
    if ((tag & (is_const_byte | is_const_part)) == 0) tag &= ~const_bits;
    if ((tag & is_fixed_byte) == 0 && (tag & owner_bits) == no_such_owner) tag &= ~owner_bits;
  }
}

void ObjectTags::begin_object(Address address, std::size_t size) {
  const std::span<const Tag> tags = tags_at(address, size);
  if (!has_any(tags, is_destroyed_byte)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) {
    if ((tag & is_destroyed_byte) != 0) tag &= is_const_byte | is_fixed_byte;
  }
}

void ObjectTags::place_object(Address address, std::size_t size, TagMap types) {
  const std::span<const Tag> old = tags_at(address, size);
  const auto is_as_placed = [&](std::size_t offset) {
    return (old[offset] & ~is_const_byte) == as_declared(types.at(offset));
  };
  std::size_t same = 0;
  while (same < old.size() && is_as_placed(same)) ++same;
  if (same == old.size()) return;
  Block& block = *heap_.find(address);
  const std::span<Tag> tags = edit(block, address, old.size());
  for (std::size_t offset = 0; offset < tags.size(); ++offset) {
    Tag& tag = tags[offset];
    const Tag declared = as_declared(types.at(offset));
    const bool stays_fixed = (tag & is_fixed_byte) != 0 && declared != 0 &&
                             (!has_a_fixed_type(tag) || may_be_used_as(tag, declared));
    if (stays_fixed) note_type(block, address + offset, 1, declared);
    tag = (tag & is_const_byte) | (stays_fixed ? declared : 0);
  }
}

void ObjectTags::end_object(Address address, std::size_t size, TagMap remains) {
  Block* const block = block_at(address, size);
  if (block == nullptr || size == 0) return;
  const bool is_empty = (remains.at(0) & is_of_an_empty_class) != 0;
  const std::span<Tag> tags = edit(*block, address, size);
  for (std::size_t offset = 0; offset < size; ++offset) {
    Tag& tag = tags[offset];
    if (!is_empty || tag == 0)
      tag = remains.at(offset) | is_destroyed_byte | (tag & (is_const_byte | is_fixed_byte));
  }
}

void ObjectTags::require_object(Address address, std::size_t size, Demand demand) const {
  const std::span<const Tag> tags = tags_at(address, size);
  if (demand == Demand::no_spare_byte) {
    if (const auto spare = std::ranges::find_if(tags, is_spare); spare != tags.end())
      report_destroyed(address + (spare - tags.begin()),
                       "an object is used after it was destroyed");
    return;
  }
  const Tag wanted = demand == Demand::an_object ? is_destroyed_byte : is_owned_byte;
  const auto is_missing = [=](Tag tag) {
    return (tag & (wanted | is_of_an_empty_class)) == wanted;
  };
  if (!tags.empty() && std::ranges::all_of(tags, is_missing))
    report_destroyed(address, "an object is used after it was destroyed");
}

void ObjectTags::require_class(Address address, std::span<const Tag> ends) const {
  const std::span<const Tag> tags = tags_at(address, 1);
  if (has_any(tags, is_destroyed_byte) &&
      std::ranges::any_of(ends, [&](Tag end) { return ((end ^ tags[0]) & owner_bits) == 0; }))
    report_destroyed(address, "an object is used after it was destroyed");
}

void ObjectTags::mark_end_node(Address node) {
  std::size_t size = 1;
  if (Block* const block = block_at(node, size)) edit(*block, node, size)[0] |= starts_an_end_node;
}

void ObjectTags::require_a_node(Address node) const {
  if (has_any(tags_at(node, 1), starts_an_end_node))
    execution_.fail(FaultKind::crash,
                    "the end() of a list, a map or a set is taken for an element");
}

void ObjectTags::seal(Address variable) {
  Block* const block = heap_.find(variable);
  if (block == nullptr || block->contents.is_sealed) return;
  undo_.save(block->contents);
  block->contents.is_sealed = true;
}

void ObjectTags::seal_parts(Address variable, std::size_t size, TagMap const_bytes, Tag flags) {
  Block* const block = block_at(variable, size);
  if (block == nullptr || size == 0 || has_any(tags_at(variable, size), is_const_byte)) return;
  const std::span<Tag> tags = edit(*block, variable, size);
  for (std::size_t offset = 0; offset < size; ++offset) {
    if (const Tag seal = const_bytes.at(offset); seal != 0)
      tags[offset] = (tags[offset] & ~is_in_raw_storage) | seal | flags;
  }
}

void ObjectTags::seal_elements(Address first, std::size_t size, TagMap const_bytes) {
  const Block* const block = heap_.find(first);
  if (block == nullptr) return;
  const bool is_raw =
      block->is_raw || is_untyped(block->storage) || block->storage == Storage::from_new_array;
  if (is_raw) seal_placed(first, size, const_bytes);
  else seal_parts(first, size, const_bytes);
}

void ObjectTags::seal_placed(Address object, std::size_t size, TagMap const_bytes) {
  seal_parts(object, size, const_bytes,
             has_any(tags_at(object, size), is_fixed_byte) ? 0 : is_in_raw_storage);
}

void ObjectTags::unseal(Address variable) {
  Block* const block = heap_.find(variable);
  if (block == nullptr || block->start != variable) return;
  clear(variable, block->size, const_bits);
  if (!block->contents.is_sealed) return;
  undo_.save(block->contents);
  block->contents.is_sealed = false;
}

} // namespace ctlpool::engine::cached
