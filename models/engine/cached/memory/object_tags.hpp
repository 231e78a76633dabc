#pragma once

#include <cstring>
#include <map>

#include "engine/cached/base/object_tag.hpp"
#include "engine/cached/memory/heap.hpp"
#include "engine/cached/memory/shadow_memory.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// For each byte of a program's heap: the type that it was last written as, whether it is const,
/// and whether its object has been destroyed. A block has no tags until it needs one.
class ObjectTags {
public:
  ObjectTags(Execution& execution, Heap& heap, const ShadowMemory& shadows,
             Assumptions& assumptions, UndoLog& undo)
      : execution_(execution), heap_(heap), shadows_(shadows), assumptions_(assumptions),
        undo_(undo) {}

  // ---- Accesses

  /// Of up to a word, which `block` holds. `description` is a type with the flags of a write.
  void write(Block& block, Address address, std::size_t size, std::uint32_t description);
  /// Any other write of the program's. The bytes may then be read as anything.
  void write_untyped(const Block* block, Address address, std::size_t size) {
    if (block != nullptr && (block->contents.is_sealed || block->contents.has_tags)) [[unlikely]]
      overwrite(address, size);
  }
  /// For code that may or may not have written the bytes, which may reach past their block.
  void forget(Address address, std::size_t size);
  void check_read(Address address, std::size_t size, Tag type);

  // ---- The life of an object. Its size may reach past its block.

  /// The address may be that of a constant.
  void declare(Address address, std::size_t size, TagMap types);
  void fix_type(Address variable, std::size_t size, Tag type);
  void begin_object(Address address, std::size_t size);
  void end_object(Address address, std::size_t size, TagMap types);
  void require_object(Address address, std::size_t size, Demand demand) const;

  /// The program may no longer write to this variable, or only where a map has 0. That follows from
  /// where its thread is, so it is part of the state only for a block from `new`.
  void seal(Address variable);
  void seal_parts(Address variable, std::size_t size, TagMap const_bytes);
  void unseal_parts(Address variable, std::size_t size) { clear(variable, size, is_const_byte); }
  void unseal(Address variable);

  /// What a state has to hold of the tags of one word of a block that has tags.
  [[nodiscard]] Word in_state(const Block& block, Address word) const {
    const Word tags = load(word);
    const Word destroyed = (tags & is_destroyed_byte * each_byte) / is_destroyed_byte * 0xff;
    const Word const_bits = tags & is_const_byte * each_byte;
    return (tags & ~const_bits & (destroyed | assumptions_.types_at(block.usage_at(word)).mixed)) |
           (block.is_from_new() ? const_bits : 0);
  }

private:
  struct Constant {
    std::size_t size;
    TagMap types;
  };

  [[nodiscard]] Tag* tags_of(Address address) const { return tags_ + (address - heap_base); }
  [[nodiscard]] Word load(Address address) const {
    Word tags = 0;
    std::memcpy(&tags, tags_of(address), word_size);
    return tags;
  }
  /// Null unless a live block has the address. Cuts `size` down to that block.
  Block* block_at(Address address, std::size_t& size) const;
  /// Empty if there are none.
  [[nodiscard]] std::span<const Tag> tags_at(Address address, std::size_t size) const;
  /// Saves the tags of these bytes and returns them.
  std::span<Tag> edit(Block& block, Address address, std::size_t size);
  void clear(Address address, std::size_t size, Tag bits);
  void set_fixed_type(Block& block, Tag type);
  void overwrite(Address address, std::size_t size);
  void note_type(const Block& block, Address address, std::size_t size, Tag type);
  void check_constant(Address address, std::size_t size, Tag type) const;
  [[noreturn]] void report_type(Tag actual, Tag read) const;
  [[noreturn]] void report_const() const;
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
