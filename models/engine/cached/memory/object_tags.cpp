#include "engine/cached/memory/object_tags.hpp"

#include <algorithm>
#include <climits>
#include <numeric>
#include <optional>
#include <string>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"
#include "support/region.hpp"

namespace ctlpool::engine::cached {
namespace {

constexpr Tag spare_byte = spare_type | is_destroyed_byte;

std::string describe_type(Tag type) {
  if (kind_of_type(type) == any_pointer_type) return "a pointer";
  if (type >= scalar_types.size()) return "an enumeration";
  const std::string name(scalar_types.at(type));
  return (name.find("int") != std::string::npos ? "an " : "a ") + name;
}

bool has_any(std::span<const Tag> tags, Tag bits) {
  return std::ranges::any_of(tags, [=](Tag tag) { return (tag & bits) != 0; });
}

bool is_a_type(Tag tag) { return (tag & type_bits) > character_type; }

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
    std::memset(tags_of(block.start), 0, block.word_count() * sizeof(WordOfTags));
  }
  heap_.touch(block, address, size);
  if (!heap_.is_new(block)) undo_.save_around(address_of(tags_of(address)), size * sizeof(Tag));
  return {tags_of(address), size};
}

void ObjectTags::clear(Address address, std::size_t size, Tag bits) {
  const std::span<const Tag> tags = tags_at(address, size);
  if (!has_any(tags, bits)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) tag &= ~bits;
}

void ObjectTags::note_type(const Block& block, Address address, std::size_t size, Tag type) {
  for (Address word = word_of(address), end = address + size; word < end; word += word_size) {
    TypeUsage& usage = assumptions_.types_at(block.usage_at(word));
    const Word bytes = byte_mask(word, address, end);
    assumptions_.note_type(usage, bytes, kind_of_type(type));
    if (type >= first_pointer_type) assumptions_.note_pointer_type(usage, bytes, type);
  }
}

bool ObjectTags::all_have(const Block& block, Address address, std::size_t size, Tag tag) const {
  if (!block.contents.has_tags) return tag == 0;
  const WordOfTags differences = (load(address) & ~(is_fixed_byte * each_tag)) ^ tag * each_tag;
  return differences << (word_size - std::min(size, word_size)) * sizeof(Tag) * CHAR_BIT == 0;
}

Word ObjectTags::hash_of(Address word, Word mixed, Tag always) const {
  WordOfTags kept = 0;
  for (const Tag tag : std::span(tags_of(word), word_size)) {
    const bool type_matters = (mixed & 1U) != 0 || (tag & is_destroyed_byte) != 0;
    kept = kept << 16U | (tag & (always | (type_matters ? type_bits | is_fixed_byte : 0)));
    mixed >>= CHAR_BIT;
  }
  return kept == 0 ? 0 : Hasher::of(kept, kept >> 64U);
}

Tag ObjectTags::tag_of_value(const Block* block, Address byte) const {
  if (block != nullptr) {
    const Tag tag = block->contents.has_tags ? *tags_of(byte) : 0;
    return (tag & is_fixed_byte) != 0 || shadows_.load(block, byte, 1) == 0 ? tag : 0;
  }
  const auto next = constants_.upper_bound(byte);
  if (next == constants_.begin()) return 0;
  const auto& [start, constant] = *std::prev(next);
  if (byte - start >= constant.size) return 0;
  return constant.types.tags[(byte - start) % constant.types.period] | is_fixed_byte;
}

/// The caller has saved the tag.
void ObjectTags::give_type(const Block& block, Address byte, Tag type) {
  Tag& tag = *tags_of(byte);
  if ((tag & is_fixed_byte) == 0) tag = type | (tag & const_bits);
  else if (!may_be_used_as(tag, type)) report_type(tag, "written", type);
  if (is_a_type(type)) note_type(block, byte, 1, type & type_bits);
}

void ObjectTags::require_writable(std::span<const Tag> tags) const {
  for (const Tag tag : tags) {
    if ((tag & const_bits) != 0) report_const(tag);
  }
}

// ---- Accesses

void ObjectTags::write(Block& block, Address address, std::size_t size, std::uint32_t description) {
  if (block.contents.is_sealed) report_const(is_const_byte);
  const Tag type = description & type_bits;
  const Tag kept = type == character_type ? 0 : type;
  if (all_have(block, address, size, kept)) [[likely]]
    return;
  const std::span<const Tag> old(tags_of(address), block.contents.has_tags ? size : 0);
  require_writable(old);
  const Tag first = old.empty() ? 0 : old.front();
  if (((description & writes_to_a_member) != 0 && (first & is_destroyed_byte) != 0) ||
      ((description & writes_for_the_program) != 0 &&
       (first == spare_byte || (type != 0 && first == (kind_of_type(type) | is_destroyed_byte)))))
    report_destroyed(address, "an object is written to after it was destroyed");
  if (kept != 0) note_type(block, address, size, kept);
  std::size_t fixed = 0;
  for (const Tag tag : old) {
    if ((tag & is_fixed_byte) == 0) continue;
    if (!may_be_used_as(tag, kept)) report_type(tag, "written", kept);
    ++fixed;
  }
  if (fixed == size) return;
  for (Tag& tag : edit(block, address, size)) {
    if ((tag & is_fixed_byte) == 0) tag = kept;
  }
}

void ObjectTags::overwrite(Address address, std::size_t size) {
  const Block& block = *heap_.find(address);
  if (size == 0 || !block.holds(address, size)) return;
  if (block.contents.is_sealed) report_const(is_const_byte);
  require_writable(tags_at(address, size));
  forget(address, size);
}

void ObjectTags::forget(Address address, std::size_t size) {
  if (tags_ == nullptr) return;
  const auto stays = [](Tag tag) { return (tag & is_fixed_byte) != 0 || (tag & ~const_bits) == 0; };
  const std::span<const Tag> tags = tags_at(address, size);
  if (std::ranges::all_of(tags, stays)) return;
  for (Tag& tag : edit(*heap_.find(address), address, tags.size())) {
    if (!stays(tag)) tag &= const_bits;
  }
}

void ObjectTags::check_read(Address address, std::size_t size, std::uint32_t description) {
  Block* const block = heap_.find(address);
  const Tag type = description & type_bits;
  if (block != nullptr) {
    if (!block->holds(address, size)) return;
    note_type(*block, address, size, type);
    if (all_have(*block, address, size, type)) return;
  }
  bool has_no_type = block != nullptr;
  for (Address byte = address; byte < address + size; ++byte) {
    const Tag tag = tag_of_value(block, byte);
    // An undefined byte may be copied, unless a container has no element there.
    const bool is_spare =
        block != nullptr && block->contents.has_tags && *tags_of(byte) == spare_byte;
    if (is_spare || tag == (kind_of_type(type) | is_destroyed_byte))
      report_destroyed(address, "an object is read after it was destroyed");
    if (!may_be_used_as(tag, description)) report_type(tag, "read", type);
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
  // In storage that is used again, a member that was never set has the type of an earlier object.
  std::optional<std::pair<Tag, Tag>> first_misfit;
  bool some_member_fits = false;
  for (std::size_t offset = 0; offset < size; ++offset) {
    const Tag type = types.tags[offset % types.period];
    if (!is_a_type(type)) continue;
    if (block != nullptr) note_type(*block, address + offset, 1, type);
    const Tag tag = tag_of_value(block, address + offset);
    if (may_be_used_as(tag, type)) some_member_fits = true;
    else if ((tag & is_fixed_byte) != 0) report_type(tag, "read", type);
    else if (!first_misfit) first_misfit.emplace(tag, type);
  }
  if (first_misfit && !some_member_fits)
    report_type(first_misfit->first, "read", first_misfit->second);
}

void ObjectTags::copy_types(Address to, Address from, std::size_t size) {
  Block* const block = heap_.find(to);
  const Block* const source = heap_.find(from);
  if (block == nullptr || block->storage != Storage::from_malloc || size == 0 ||
      !block->holds(to, size) ||
      (source != nullptr && (!source->contents.has_tags || !source->holds(from, size))))
    return;
  edit(*block, to, size);
  for (std::size_t done = 0; done < size; ++done) {
    const std::size_t offset = to < from ? done : size - 1 - done; // as memmove goes
    const Tag tag = tag_of_value(source, from + offset);
    if (is_a_type(tag)) give_type(*block, to + offset, tag & type_bits);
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
  edit(*block, address, size);
  for (std::size_t offset = 0, place = 0; offset < size; ++offset) {
    const Tag type = types.tags[place];
    place = place + 1 == types.period ? 0 : place + 1;
    if (is_a_type(type)) give_type(*block, address + offset, type);
  }
}

void ObjectTags::fix_types(Address object, std::size_t size, TagMap types) {
  // A variable that has no block of its own would leave its types behind.
  Block* const block = block_at(object, size);
  if (block == nullptr || (block->start != object && block->storage != Storage::from_new_array))
    return;
  const std::span<Tag> tags = edit(*block, object, size);
  const std::size_t first_part = std::min(types.period, size);
  for (std::size_t offset = 0; offset < first_part; ++offset)
    tags[offset] = is_a_type(types.tags[offset]) ? types.tags[offset] | is_fixed_byte : 0;
  for (std::size_t done = first_part; done < size; done *= 2)
    std::copy_n(tags.begin(), std::min(done, size - done), tags.subspan(done).begin());
  // The words of a large block share their records of usage.
  const std::size_t cycle =
      std::lcm(types.period, (block->usage_mask + std::size_t{1}) * word_size);
  for (std::size_t offset = 0, end = 0; offset < std::min(size, cycle); offset = end) {
    while (end < std::min(size, cycle) && tags[end] == tags[offset]) ++end;
    if (tags[offset] != 0)
      note_type(*block, object + offset, end - offset, tags[offset] & type_bits);
  }
}

void ObjectTags::begin_object(Address address, std::size_t size) {
  Block* const block = heap_.find(address);
  if (block == nullptr) return;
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
        types.period == 0
            ? 0
            : std::max<Tag>(kind_of_type(types.tags[offset % types.period]), character_type);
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
  block->contents.is_sealed = true;
}

void ObjectTags::seal_parts(Address variable, std::size_t size, TagMap const_bytes) {
  Block* const block = block_at(variable, size);
  if (block == nullptr || size == 0 || has_any(tags_at(variable, size), is_const_byte)) return;
  const std::span<Tag> tags = edit(*block, variable, size);
  for (std::size_t offset = 0; offset < size; ++offset)
    tags[offset] |= const_bytes.tags[offset % const_bytes.period];
}

void ObjectTags::seal_elements(Address first, std::size_t size, TagMap const_bytes) {
  const Block* const block = heap_.find(first);
  if (block != nullptr && !block->is_raw && block->storage != Storage::from_malloc &&
      block->storage != Storage::from_new_array)
    seal_parts(first, size, const_bytes);
}

void ObjectTags::unseal(Address variable) {
  Block* const block = heap_.find(variable);
  if (block == nullptr || block->start != variable) return;
  clear(variable, block->size, const_bits);
  if (!block->contents.is_sealed) return;
  undo_.save(block->contents);
  block->contents.is_sealed = false;
}

// ---- Faults

void ObjectTags::report_type(Tag actual, std::string_view verb, Tag used) const {
  const HostScope host;
  const std::string object = describe_type(actual & type_bits);
  const std::string access = describe_type(used & type_bits);
  execution_.fail(FaultKind::crash,
                  object + " is " + std::string(verb) + " as " +
                      (access == object ? "another" : access) +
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
  const bool is_owned = (*tags_of(address) & type_bits) != 0;
  execution_.fail(FaultKind::use_after_free,
                  std::string(message) + (is_owned ? ", or where a container has no element" : ""),
                  address);
}

} // namespace ctlpool::engine::cached
