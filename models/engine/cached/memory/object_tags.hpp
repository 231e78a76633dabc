#pragma once

#include <map>

#include "engine/cached/base/object_tag.hpp"
#include "engine/cached/memory/heap.hpp"
#include "engine/cached/memory/shadow_memory.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// For each byte of a program's heap: the type that it was declared or last written as, whether it
/// is const, and whether its object has been destroyed. A block has no tags until it needs one.
class ObjectTags {
public:
  ObjectTags(Execution& execution, Heap& heap, const ShadowMemory& shadows,
             Assumptions& assumptions, UndoLog& undo)
      : execution_(execution), heap_(heap), shadows_(shadows), assumptions_(assumptions),
        undo_(undo) {}

  // ---- Accesses

  /// Of up to a word, which `block` holds. `description` is a type with the flags of a write.
  void write(Block& block, Address address, std::size_t size, std::uint32_t description);
  /// Any other write of the program's. The bytes then have no type, unless theirs is fixed.
  void write_untyped(const Block* block, Address address, std::size_t size) {
    if (block != nullptr && (block->contents.is_sealed || block->contents.has_tags)) [[unlikely]]
      overwrite(address, size);
  }
  /// For code that may or may not have written the bytes, which may reach past their block.
  void forget(Address address, std::size_t size);
  void check_read(Address address, std::size_t size, std::uint32_t description);
  /// The bytes are copied as a structure with these types.
  void check_copy(Address address, std::size_t size, TagMap types);
  /// It follows a copy of bytes in C, which gives allocated storage the types of its source.
  void copy_types(Address to, Address from, std::size_t size);

  // ---- The life of an object, in object_lives.cpp. Its size may reach past its block.

  /// The address may be that of a constant.
  void declare(Address address, std::size_t size, TagMap types);
  /// For a variable or an object from `new`, before it has a value.
  void fix_types(Address object, std::size_t size, TagMap types);
  /// The same for storage from an allocator, which need not be a block of its own.
  void fix_elements(Address first, std::size_t size, TagMap types);
  void clear(Address address, std::size_t size, Tag bits);
  /// Some object lives there again.
  void begin_object(Address address, std::size_t size);
  /// For a placement new. Types stay fixed if they are those of the new object, or have ended.
  void place_object(Address address, std::size_t size, TagMap types);
  void end_object(Address address, std::size_t size, TagMap remains);
  void require_object(Address address, std::size_t size, Demand demand) const;
  /// For a method of a class whose objects end with any of these.
  void require_class(Address address, std::span<const Tag> ends) const;
  void mark_end_node(Address node);
  void require_a_node(Address node) const;

  /// The program may no longer write to this variable, or only where a map has 0. That follows from
  /// where its thread is, so only is_const_part is part of the state.
  void seal(Address variable);
  void seal_parts(Address variable, std::size_t size, TagMap const_bytes, Tag flags = 0);
  /// For objects that a container has made. An arena may use their storage again unannounced.
  void seal_elements(Address first, std::size_t size, TagMap const_bytes);
  /// For one that the program has made, which may have taken the place of a declared one.
  void seal_placed(Address object, std::size_t size, TagMap const_bytes);
  void unseal_parts(Address variable, std::size_t size) { clear(variable, size, const_bits); }
  void unseal(Address variable);

  /// What a state has to hold of the tags of one word of a block that has tags.
  [[nodiscard]] Word in_state(const Block& block, Address word) const {
    const Word mixed = assumptions_.types_at(block.usage_at(word)).mixed;
    return mixed == 0 && !has_any({tags_of(word), word_size}, always_in_state)
               ? 0
               : hash_of(word, mixed);
  }

private:
  static constexpr Tag const_bits =
      is_const_byte | is_const_part | is_in_raw_storage | shares_with_a_bit_field;
  static constexpr Tag always_in_state =
      is_destroyed_byte | is_const_part | is_in_raw_storage | starts_an_end_node;

  struct Constant {
    std::size_t size;
    TagMap types;
  };

  static bool has_any(std::span<const Tag> tags, Tag bits) {
    Tag all = 0;
    for (const Tag tag : tags) all |= tag;
    return (all & bits) != 0;
  }
  static bool has_a_fixed_type(Tag tag) {
    return (tag & (is_fixed_byte | is_destroyed_byte)) == is_fixed_byte && is_a_type(tag);
  }
  static bool is_spare(Tag tag) { return (tag & type_bits) == spare_type; }
  /// What is left of a tag once its byte is written as that type, which may be 0.
  static Tag after_write(Tag tag, Tag type);

  [[nodiscard]] Tag* tags_of(Address address) const { return tags_ + (address - heap_base); }
  /// Whether an access with this type and owner neither changes these tags nor can be at fault.
  [[nodiscard]] bool all_have(const Block& block, Address address, std::size_t size, Tag tag) const;
  [[nodiscard]] Word hash_of(Address word, Word mixed) const;
  /// Null unless a live block has the address. Cuts `size` down to that block.
  Block* block_at(Address address, std::size_t& size) const;
  /// Empty if there are none.
  [[nodiscard]] std::span<const Tag> tags_at(Address address, std::size_t size) const;
  /// Saves the tags of these bytes and returns them.
  std::span<Tag> edit(Block& block, Address address, std::size_t size);
  void overwrite(Address address, std::size_t size);
  void note_type(const Block& block, Address address, std::size_t size, Tag type);
  /// Also for a constant. An undefined byte may have the type of an earlier object, so it has none.
  [[nodiscard]] Tag tag_of_value(const Block* block, Address byte) const;
  void give_type(const Block& block, Address byte, Tag type);
  void require_writable(std::span<const Tag> tags, std::uint32_t description) const;
  void judge_write_after_end(Address address, std::uint32_t description) const;
  [[noreturn]] void report_type(Tag actual, std::string_view verb, Tag used) const;
  [[noreturn]] void report_const(Tag kind) const;
  [[noreturn]] void report_destroyed(Address address, std::string_view message) const;

  Execution& execution_;
  Heap& heap_;
  const ShadowMemory& shadows_;
  Assumptions& assumptions_;
  UndoLog& undo_;
  Tag* tags_ = nullptr;                   // until a block has some
  std::map<Address, Constant> constants_; // the same on every run
};

} // namespace ctlpool::engine::cached
