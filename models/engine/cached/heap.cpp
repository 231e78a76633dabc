#include "engine/cached/heap.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ctlpool::engine::cached {

Heap::Heap(UndoLog& undo) : undo_(undo) {
  // These outlive the search, so that the next one in this process finds their pages mapped.
  static const support::Region memory(heap_size, support::Sharing::this_process, heap_base);
  static const support::Region blocks(most_blocks * sizeof(Block));
  static const support::Region block_at(most_blocks * sizeof(std::uint32_t));
  blocks_ = blocks.as<Block>();
  block_at_ = block_at.as<std::uint32_t>();
}

Block* Heap::allocate(std::size_t size, std::size_t alignment, BlockKind kind) {
  if (size > heap_size || alignment > heap_size) return nullptr;
  const auto [offset, end] = place_block(extent_.top, size, alignment);
  if (end > heap_size) return nullptr;
  if (kind == BlockKind::pinned && end > Facts::pinned_words * word_size)
    kind = BlockKind::ordinary;

  const std::uint32_t index = extent_.count++;
  std::fill(block_at_ + extent_.top / granule, block_at_ + end / granule, index);
  std::memset(at(heap_base + offset), 0, end - offset);
  extent_.top = static_cast<std::uint32_t>(end);
  if (kind != BlockKind::scaffolding) ++extent_.owned;

  Block& block = blocks_[index];
  block = {.node = {},
           .live = 1,
           .start = heap_base + offset,
           .size = static_cast<std::uint32_t>(size),
           .first_fact = static_cast<std::uint32_t>(offset / word_size),
           .fact_mask = Facts::pinned_words - 1,
           .kind = kind,

           .dirty = false,
           .next_dirty = nullptr};
  if (kind == BlockKind::pinned) {
    extent_.early = extent_.count;
  } else {
    block.first_fact = Facts::first_word_of_class(std::max(block.word_count(), 1U),
                                                  kind == BlockKind::scaffolding);
    block.fact_mask = Facts::widest_class - 1;
  }
  touch(block);
  return &block;
}

void Heap::free(Block& block) {
  undo_.save(block.node.summary);
  undo_.save(block.live);
  block.node.summary = {};
  block.live = 0;
  if (block.kind != BlockKind::scaffolding) --extent_.owned;
}

void Heap::save_whole(Block& block) {
  touch(block);
  undo_.save(at(block.start), block.word_count() * word_size);
}

void Heap::before_unseen_writes() {
  if (std::exchange(all_saved_, true)) return;
  for (Block& block : blocks().first(first_new_)) {
    if (block.live != 0) save_whole(block);
  }
}

void Heap::before_writes_to_exceptions() {
  for (Block& block : blocks().first(first_new_)) {
    if (block.kind == BlockKind::library && block.live != 0) save_whole(block);
  }
}

} // namespace ctlpool::engine::cached
