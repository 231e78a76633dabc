#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "engine/cached/facts.hpp"
#include "engine/cached/layout.hpp"
#include "engine/cached/region.hpp"
#include "engine/cached/undo_log.hpp"

namespace ctlpool::engine::cached {

enum class BlockKind : std::uint8_t {
  ordinary,
  pinned,      // made during set-up, so it has the same address on every schedule
  scaffolding, // part of the state only while something points to it
  exception,   // its reference count is kept by code that the pass did not see
};

struct Block {
  static constexpr unsigned mapped_words = 63;

  /// The part that backtracking restores.
  struct Summary {
    Word hash;     // of everything but the pointers
    Word pointers; // a bit for each of the first words; the top bit: there are more further on
    Word live;
  };

  Summary summary;
  Address start;
  std::uint32_t size;
  std::uint32_t first_fact;
  std::uint16_t fact_mask;
  BlockKind kind;
  std::int8_t subject; // -1 for none
  bool dirty;
  Block* next_dirty;
  Word visit; // the fingerprint's, to number the block

  [[nodiscard]] std::uint32_t word_count() const { return (size + word_size - 1) / word_size; }
  [[nodiscard]] std::uint32_t fact_at(Address address) const {
    return first_fact + (static_cast<std::uint32_t>((address - start) / word_size) & fact_mask);
  }
};

/// The model's heap. No address is used twice on one schedule, so a dangling pointer stays one.
class Heap {
public:
  Heap(UndoLog& undo, const Facts& facts);

  /// Starts a step: what exists now must be saved before it changes.
  void begin_step() {
    undo_.save(extent_);
    first_new_ = first_private_ = extent_.count;
    all_saved_ = false;
  }

  /// Zeroed, or null if the heap is full.
  Block* allocate(std::size_t size, std::size_t alignment, BlockKind kind);
  void free(Block& block);

  /// The block, live or not, that `address` points into or just past; null if there never was one.
  [[nodiscard]] Block* find(Address address) const {
    const std::size_t offset = address - heap_base;
    return offset < extent_.top ? &blocks_[block_at_[offset / granule]] : nullptr;
  }

  void before_write(Block& block, Address address, std::size_t size) {
    touch(block);
    if (index_of(block) >= first_new_ || all_saved_) return;
    const Address first = address & ~(word_size - 1);
    if (address + size <= first + word_size) undo_.save(*at(first));
    else undo_.save(at(first), (address + size - first + word_size - 1) & ~(word_size - 1));
  }
  void before_unseen_writes();

  /// Whether no other thread can know of the block yet.
  [[nodiscard]] bool is_private(const Block& block) const {
    return index_of(block) >= first_private_;
  }
  void publish() { first_private_ = extent_.count; }

  /// Brings the summaries up to date.
  void settle();
  /// After backtracking to a settled state.
  void forget_changes();

  [[nodiscard]] std::span<Block> blocks() const { return {blocks_, extent_.count}; }
  [[nodiscard]] std::uint32_t index_of(const Block& block) const {
    return static_cast<std::uint32_t>(&block - blocks_);
  }
  /// Live blocks that are not scaffolding.
  [[nodiscard]] std::uint32_t owned_count() const { return extent_.owned; }

private:
  static constexpr std::size_t granule = 16;
  static constexpr std::size_t most_blocks = heap_size / granule;

  struct alignas(word_size) Extent {
    std::uint32_t top = 0;
    std::uint32_t count = 0;
    std::uint32_t owned = 0;
  };

  void touch(Block& block) {
    if (block.dirty) return;
    block.dirty = true;
    block.next_dirty = std::exchange(first_dirty_, &block);
  }
  void summarise(Block& block) const;

  UndoLog& undo_;
  const Facts& facts_;
  Block* blocks_;
  std::uint32_t* block_at_;
  Extent extent_;
  Block* first_dirty_ = nullptr;
  std::uint32_t first_new_ = 0;
  std::uint32_t first_private_ = 0;
  bool all_saved_ = false;
};

} // namespace ctlpool::engine::cached
