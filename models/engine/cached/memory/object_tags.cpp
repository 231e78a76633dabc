#include "engine/cached/memory/object_tags.hpp"

#include <algorithm>
#include <string>

#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr Tag all_but_const = type_bits | is_destroyed_byte;
constexpr Tag spare_byte = spare_type | is_destroyed_byte;

std::string describe_type(Tag type) {
  if (type >= scalar_types.size()) return "an enumeration";
  const std::string name(scalar_types.at(type));
  if (name == "any pointer") return "a pointer";
  return (name.find("int") != std::string::npos ? "an " : "a ") + name;
}

bool has_any(std::span<const Tag> tags, Tag bits) {
  return std::ranges::any_of(tags, [=](Tag tag) { return (tag & bits) != 0; });
}

bool may_be_read_as(Tag tag, Tag type) {
  return (tag & type_bits) <= character_type || (tag & type_bits) == type;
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
    static const support::Region tags(Heap::reserved_size() + word_size);
    tags_ = tags.as<Tag>();
  }
  if (!block.contents.has_tags) {
    if (!heap_.is_new(block)) undo_.save(block.contents);
    block.contents.has_tags = true;
    std::memset(tags_of(block.start), 0, block.word_count() * word_size);
  }
  heap_.touch(block, address, size);
  if (!heap_.is_new(block)) undo_.save_around(address_of(tags_of(address)), size);
  return {tags_of(address), size};
}

void ObjectTags::clear(Address address, std::size_t size, Tag bits) {
  const std::span<const Tag> tags = tags_at(address, size);
  if (!has_any(tags, bits)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) tag &= ~bits;
}

void ObjectTags::note_type(const Block& block, Address address, std::size_t size, Tag type) {
  for (Address word = word_of(address), end = address + size; word < end; word += word_size)
    assumptions_.note_type(assumptions_.types_at(block.usage_at(word)),
                           byte_mask(word, address, end), type);
}

// ---- Accesses

void ObjectTags::write(Block& block, Address address, std::size_t size, std::uint32_t description) {
  if (block.contents.is_sealed) report_const();
  const Tag type = description & type_bits;
  const Tag kept = type == character_type ? 0 : type;
  const Word bytes = byte_mask(0, 0, size);
  const Word old = block.contents.has_tags ? load(address) & bytes : 0;
  if (old == (kept * each_byte & bytes)) [[likely]]
    return;
  if ((old & is_const_byte * each_byte) != 0) report_const();
  const auto first = static_cast<Tag>(old);
  if (((description & writes_to_a_member) != 0 && (first & is_destroyed_byte) != 0) ||
      ((description & writes_for_the_program) != 0 &&
       (first == spare_byte || (type != 0 && first == (type | is_destroyed_byte)))))
    report_destroyed(address, "an object is written to after it was destroyed");
  std::ranges::fill(edit(block, address, size), kept);
  if (kept != 0) note_type(block, address, size, kept);
}

void ObjectTags::overwrite(Address address, std::size_t size) {
  const Block& block = *heap_.find(address);
  if (size == 0 || !block.holds(address, size)) return;
  if (block.contents.is_sealed || has_any(tags_at(address, size), is_const_byte)) report_const();
  forget(address, size);
}

void ObjectTags::forget(Address address, std::size_t size) {
  if (tags_ != nullptr) clear(address, size, all_but_const);
}

void ObjectTags::check_read(Address address, std::size_t size, Tag type) {
  const Block* const block = heap_.find(address);
  if (block == nullptr) return check_constant(address, size, type);
  if (!block->holds(address, size)) return;
  if (!may_be_read_as(block->contents.fixed_type, type))
    report_type(block->contents.fixed_type, type);
  note_type(*block, address, size, type);
  if (!block->contents.has_tags ||
      ((load(address) ^ type * each_byte) & byte_mask(0, 0, std::min(size, word_size))) == 0)
    return;
  for (Address byte = address; byte < address + size; ++byte) {
    // An undefined byte may be copied, unless a container has no element there.
    if (*tags_of(byte) == spare_byte ||
        (*tags_of(byte) == (type | is_destroyed_byte) && shadows_.load(block, byte, 1) == 0))
      report_destroyed(address, "an object is read after it was destroyed");
    // An undefined byte may have the type of an earlier object.
    if (!may_be_read_as(*tags_of(byte), type) && shadows_.load(block, byte, 1) == 0)
      report_type(*tags_of(byte) & type_bits, type);
  }
}

void ObjectTags::check_constant(Address address, std::size_t size, Tag type) const {
  const auto next = constants_.upper_bound(address);
  if (next == constants_.begin()) return;
  const auto& [start, constant] = *std::prev(next);
  const std::size_t end = std::min(address - start + size, constant.size);
  for (std::size_t offset = address - start; offset < end; ++offset) {
    const Tag actual = constant.types.tags[offset % constant.types.period];
    if (!may_be_read_as(actual, type)) report_type(actual, type);
  }
}

// ---- The life of an object

void ObjectTags::declare(Address address, std::size_t size, TagMap types) {
  if (!in_model(address)) {
    const HostScope host;
    constants_.try_emplace(address, Constant{size, types});
    return;
  }
  Block* const block = block_at(address, size);
  if (block == nullptr || size == 0) return;
  const std::span<Tag> tags = edit(*block, address, size);
  for (std::size_t offset = 0, place = 0; offset < size; ++offset) {
    const Tag type = types.tags[place];
    place = place + 1 == types.period ? 0 : place + 1;
    if (type <= character_type) continue;
    tags[offset] = type | (tags[offset] & is_const_byte);
    note_type(*block, address + offset, 1, type);
  }
}

void ObjectTags::fix_type(Address variable, std::size_t size, Tag type) {
  Block* const block = heap_.find(variable);
  if (block != nullptr && block->start == variable && block->size == size)
    set_fixed_type(*block, type);
}

void ObjectTags::set_fixed_type(Block& block, Tag type) {
  if (block.contents.fixed_type == type) return;
  undo_.save(block.contents);
  heap_.touch(block);
  block.contents.fixed_type = type;
}

void ObjectTags::begin_object(Address address, std::size_t size) {
  Block* const block = heap_.find(address);
  if (block == nullptr) return;
  set_fixed_type(*block, 0);
  // Unlike a variable's, the storage of a const object from `new` may be used again.
  if (block->is_from_new()) unseal(address);
  const std::span<const Tag> tags = tags_at(address, size);
  if (!has_any(tags, is_destroyed_byte)) return;
  for (Tag& tag : edit(*block, address, tags.size())) {
    if ((tag & is_destroyed_byte) != 0) tag &= is_const_byte;
  }
}

void ObjectTags::end_object(Address address, std::size_t size, TagMap types) {
  Block* const block = block_at(address, size);
  if (block == nullptr || size == 0) return;
  const std::span<Tag> tags = edit(*block, address, size);
  for (std::size_t offset = 0; offset < size; ++offset) {
    const Tag type =
        types.period == 0 ? 0 : std::max(types.tags[offset % types.period], character_type);
    tags[offset] = type | is_destroyed_byte | (tags[offset] & is_const_byte);
  }
}

void ObjectTags::require_object(Address address, std::size_t size, Demand demand) const {
  const std::span<const Tag> tags = tags_at(address, size);
  if (demand == Demand::no_spare_byte) {
    if (const auto spare = std::ranges::find(tags, spare_byte); spare != tags.end())
      report_destroyed(address + (spare - tags.begin()),
                       "an object is used after it was destroyed");
    return;
  }
  const auto is_destroyed = [=](Tag tag) {
    return (tag & is_destroyed_byte) != 0 &&
           (demand == Demand::an_object || (tag & type_bits) != 0);
  };
  if (!tags.empty() && std::ranges::all_of(tags, is_destroyed))
    report_destroyed(address, "an object is used after it was destroyed");
}

void ObjectTags::seal(Address variable) {
  Block* const block = heap_.find(variable);
  if (block == nullptr || block->contents.is_sealed) return;
  undo_.save(block->contents);
  if (block->is_from_new()) heap_.touch(*block);
  block->contents.is_sealed = true;
}

void ObjectTags::seal_parts(Address variable, std::size_t size, TagMap const_bytes) {
  Block* const block = block_at(variable, size);
  if (block == nullptr || has_any(tags_at(variable, size), is_const_byte)) return;
  const std::span<Tag> tags = edit(*block, variable, size);
  for (std::size_t offset = 0; offset < size; ++offset)
    tags[offset] |= const_bytes.tags[offset % const_bytes.period];
}

void ObjectTags::unseal(Address variable) {
  Block* const block = heap_.find(variable);
  if (block == nullptr || block->start != variable) return;
  clear(variable, block->size, is_const_byte);
  if (!block->contents.is_sealed) return;
  undo_.save(block->contents);
  if (block->is_from_new()) heap_.touch(*block);
  block->contents.is_sealed = false;
}

// ---- Faults

void ObjectTags::report_type(Tag actual, Tag read) const {
  const HostScope host;
  const bool are_enumerations = std::min(actual, read) >= scalar_types.size();
  execution_.fail(FaultKind::crash,
                  describe_type(actual) + " is read as " +
                      (are_enumerations ? "another" : describe_type(read)) +
                      ", against the aliasing rules; use memcpy, or pass -fno-strict-aliasing");
}

void ObjectTags::report_const() const {
  execution_.fail(FaultKind::crash, "a const variable is changed");
}

void ObjectTags::report_destroyed(Address address, std::string_view message) const {
  execution_.note_access(address, 1, Doing::uses);
  const HostScope host;
  const bool is_owned = (*tags_of(address) & type_bits) != 0;
  execution_.fail(FaultKind::use_after_free,
                  std::string(message) + (is_owned ? ", or where a container has no element" : ""),
                  address);
}

} // namespace ctlpool::engine::cached
