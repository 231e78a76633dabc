#pragma once

#include <cstring>

#include "engine/cached/memory/heap.hpp"

namespace ctlpool::engine::cached {

/// For each bit of the heap, a 1 if the program has never given it a value. Such a bit reads as 0,
/// so that states can be compared. All that is outside the heap, or in no block, counts as defined.
class ShadowMemory {
public:
  ShadowMemory(Heap& heap, UndoLog& undo);

  /// For a block that has just been allocated.
  void start_undefined(Block& block);

  /// These take up to a word. A caller that has found its block, if any, may pass that.
  [[nodiscard]] Word load(Address address, std::size_t size) const {
    return load(block_of(address, size), address, size);
  }
  [[nodiscard]] Word load(const Block* block, Address address, std::size_t size) const {
    if (block == nullptr || !block->has_shadow) return 0;
    Word bits = 0;
    std::memcpy(&bits, shadow_of(address), word_size);
    return bits & byte_mask(0, 0, size);
  }
  void store(Address address, std::size_t size, Word bits) {
    store(block_of(address, size), address, size, bits);
  }
  void store(const Block* block, Address address, std::size_t size, Word bits) {
    if (load(block, address, size) != bits) overwrite(address, size, bits);
  }

  void fill(Address address, std::size_t size, std::uint8_t bits);
  void copy(Address to, Address from, std::size_t size);
  [[nodiscard]] bool is_defined(Address address, std::size_t size) const;

  /// Empty if the block has always been defined.
  [[nodiscard]] std::span<const Word> words_of(const Block& block) const {
    if (!block.has_shadow) return {};
    return {reinterpret_cast<const Word*>(shadow_of(block.start)), block.word_count()};
  }

private:
  [[nodiscard]] Block* block_of(Address address, std::size_t size) const {
    Block* const block = heap_.find(address);
    return block != nullptr && block->holds(address, size) ? block : nullptr;
  }
  [[nodiscard]] std::uint8_t* shadow_of(Address address) const {
    return shadows_ + (address - heap_base);
  }
  void overwrite(Address address, std::size_t size, Word bits);
  /// Saves the shadow of these bytes and returns it. Null if they are in no block.
  std::uint8_t* edit(Address address, std::size_t size);

  Heap& heap_;
  UndoLog& undo_;
  std::uint8_t* shadows_;
};

} // namespace ctlpool::engine::cached
