#pragma once

#include <span>

#include "engine/cached/memory/accesses.hpp"

namespace ctlpool::engine::cached {

/// The model's allocations, its global variables among them.
class Allocator {
public:
  Allocator(Execution& execution, Heap& heap, Accesses& accesses, RaceDetector& races,
            UndoLog& undo)
      : execution_(execution), heap_(heap), accesses_(accesses), races_(races), undo_(undo) {}

  /// The block is zeroed. The run halts if there is no room.
  BlockId allocate(std::size_t size, std::size_t alignment, Storage storage = Storage::unknown);
  Block& add_block(std::size_t size, std::size_t alignment, BlockKind kind);
  BlockId allocate_for_library(std::size_t size);
  void free(Address address);
  /// A vector has the block at `start`, and its elements now end at `end`.
  void set_end_of_elements(Address start, Address end_of_capacity, Address end);
  /// The object that make_shared has put at the end of a block is destroyed.
  void end_shared_object(Address object);
  [[nodiscard]] void* address_of(BlockId block) const { return at<void>(heap_[block].start); }

  /// A number that differs from every other, and that the search renames like a pointer.
  Word fresh_name();

  /// Allocates the next global variable, which must land at `address`.
  void add_global(Address address, std::size_t size, std::size_t alignment);
  /// They are the first blocks of the heap.
  [[nodiscard]] std::span<Block> globals() const { return heap_.blocks().first(phase_.globals); }

  /// From the second thread on, addresses depend on the schedule.
  void end_set_up();
  void set_collectable(bool on);

private:
  struct alignas(word_size) Phase {
    BlockKind next_kind = BlockKind::fixed;
    std::uint32_t globals = 0;
  };

  Block& require_room(Block* block);

  Execution& execution_;
  Heap& heap_;
  Accesses& accesses_;
  RaceDetector& races_;
  UndoLog& undo_;
  Phase phase_;
};

} // namespace ctlpool::engine::cached
