#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "ctlpool/scope_exit.hpp"
#include "ctlpool/task.hpp"

namespace ctlpool::native {

/// Data that different threads write is kept this far apart. Processors fetch lines in pairs.
inline constexpr std::size_t apart = 128;

/// Counts the tasks that a queue has ever accepted, and so names each one's slot.
using Position = std::uint64_t;
inline constexpr Position endless = std::numeric_limits<Position>::max();

/// The memory of a queue: a slot for each position. It is either a chain of blocks that follows the
/// queue's length, or one block that is used as a ring and never changes.
///
/// Any number of producers extend the chain at its end, and none waits for another. One consumer at
/// a time walks along it, and moves the blocks that it has left to the end, or frees them.
template <class Shim, std::size_t SmallestBlock> class SlotChain {
  template <class T> using Atomic = typename Shim::template Atomic<T>;

public:
  struct Slot {
    Task task;
    Atomic<Position> filled_to{0}; // one past the position whose task was last put here
    bool is_hole = false;          // the task was removed ahead of its turn; the consumer's
  };

  struct Block {
    explicit Block(std::size_t room) : slots(room) {}

    std::vector<Slot> slots;
    Position begin = 0;
    Position end = 0;
    Block* previous = nullptr;
    Atomic<Block*> next{nullptr};
  };

  SlotChain(std::size_t room, bool is_ring) : SlotChain(new Block(room)) {
    oldest_->end = is_ring ? endless : room;
  }
  SlotChain(const SlotChain&) = delete;
  SlotChain& operator=(const SlotChain&) = delete;
  ~SlotChain() {
    while (oldest_ != nullptr) delete std::exchange(oldest_, oldest_->next.load());
  }

  /// The slots from `position` to the end of its block, which is looked for from `block` and left
  /// there.
  static std::span<Slot> slots_from(Block*& block, Position position) {
    while (position < block->begin) block = block->previous;
    while (position >= block->end) block = block->next.load();
    const Position offset = position - block->begin;
    const std::size_t room = block->slots.size();
    return std::span(block->slots).subspan(offset < room ? offset : offset % room);
  }

  // ---- For producers

  /// Makes sure that `position` has a slot, if all before it have. Returns the first that has none.
  Position extend_to(Position position, std::size_t length) {
    extenders_.add(1);
    const detail::ScopeExit leave([this] { extenders_.add(-1); });
    for (;;) {
      Block* const last = last_.load();
      if (position < last->end) return last->end;
      if (last->next.load() == nullptr) append(*last, std::make_unique<Block>(room_for(length)));
      last_.compare_and_set(last, last->next.load());
    }
  }

  /// For a position that has a slot and that the consumer cannot pass yet. That keeps its block and
  /// all later ones alive.
  Slot& claimed(Position position) {
    Block* block = last_.load();
    return slots_from(block, position).front();
  }

  // ---- For the consumer

  [[nodiscard]] Block* front() const { return front_; }

  /// Goes on to the slot of a position that has been claimed, and gives up the blocks before it.
  Slot& advance_to(Position position, std::size_t length) {
    Slot& slot = slots_from(front_, position).front();
    // A producer in extend_to() may still look at a block that was the last when it came.
    if (oldest_ != front_ && extenders_.load() == 0) {
      while (oldest_ != front_) {
        recycle(std::unique_ptr<Block>(std::exchange(oldest_, oldest_->next.load())), length);
      }
    }
    return slot;
  }

private:
  static constexpr std::size_t largest_block = 256;
  static constexpr int most_spare_blocks = 8;

  explicit SlotChain(Block* first) : last_(first), oldest_(first), front_(first) {}

  static std::size_t room_for(std::size_t length) {
    return std::clamp(length, SmallestBlock, largest_block);
  }

  /// Frees the block instead if another thread has just put one there.
  static void append(Block& end, std::unique_ptr<Block> block) {
    block->begin = end.end;
    block->end = end.end + block->slots.size();
    block->previous = &end;
    if (end.next.compare_and_set(nullptr, block.get())) static_cast<void>(block.release());
  }

  void recycle(std::unique_ptr<Block> block, std::size_t length) {
    if (block->slots.size() < room_for(length)) return;
    Block* end = last_.load();
    for (int spare = 1; Block* const next = end->next.load(); end = next) {
      if (++spare > most_spare_blocks) return;
    }
    block->next.store(nullptr);
    append(*end, std::move(block));
  }

  alignas(apart) Atomic<Block*> last_; // the last that is in use; those after it are spare
  Atomic<int> extenders_{0};
  alignas(apart) Block* oldest_; // owns the chain
  Block* front_;
};

} // namespace ctlpool::native
