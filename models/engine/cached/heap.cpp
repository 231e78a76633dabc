#include "engine/cached/heap.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "engine/cached/hasher.hpp"

namespace ctlpool::engine::cached {

Heap::Heap(UndoLog& undo, const Facts& facts) : undo_(undo), facts_(facts) {
  // These outlive the search, so that the next one in this process finds their pages mapped.
  static const Region memory(heap_size, Sharing::this_process, heap_base);
  static const Region blocks(most_blocks * sizeof(Block));
  static const Region block_at(most_blocks * sizeof(std::uint32_t));
  blocks_ = blocks.as<Block>();
  block_at_ = block_at.as<std::uint32_t>();
}

Block* Heap::allocate(std::size_t size, std::size_t alignment, BlockKind kind) {
  if (size > heap_size || alignment > heap_size) return nullptr;
  const std::size_t step = std::max(alignment, granule);
  const std::size_t offset = (extent_.top + step - 1) & ~(step - 1);
  const std::size_t end =
      offset + (size / granule + 1) * granule; // room for a past-the-end pointer
  if (end > heap_size) return nullptr;
  if (kind == BlockKind::pinned && end > Facts::pinned_words * word_size)
    kind = BlockKind::ordinary;

  const std::uint32_t index = extent_.count++;
  std::fill(block_at_ + extent_.top / granule, block_at_ + end / granule, index);
  std::memset(at(heap_base + offset), 0, end - offset);
  extent_.top = static_cast<std::uint32_t>(end);
  if (kind != BlockKind::scaffolding) ++extent_.owned;

  Block& block = blocks_[index];
  block = {.summary = {.hash = 0, .pointers = 0, .live = 1},
           .start = heap_base + offset,
           .size = static_cast<std::uint32_t>(size),
           .first_fact = static_cast<std::uint32_t>(offset / word_size),
           .fact_mask = Facts::pinned_words - 1,
           .kind = kind,
           .subject = -1,
           .dirty = false,
           .next_dirty = nullptr,
           .visit = 0};
  if (kind != BlockKind::pinned) {
    block.first_fact = Facts::first_word_of_class(std::max(block.word_count(), 1U),
                                                  kind == BlockKind::scaffolding);
    block.fact_mask = Facts::widest_class - 1;
  }
  touch(block);
  return &block;
}

void Heap::free(Block& block) {
  undo_.save(block.summary);
  block.summary = {};
  if (block.kind != BlockKind::scaffolding) --extent_.owned;
}

void Heap::before_unseen_writes() {
  if (std::exchange(all_saved_, true)) return;
  for (Block& block : blocks().first(first_new_)) {
    if (block.summary.live == 0) continue;
    touch(block);
    undo_.save(at(block.start), block.word_count() * word_size);
  }
}

void Heap::summarise(Block& block) const {
  Hasher hasher;
  Word pointers = 0;
  const Word* const words = at(block.start);
  for (std::uint32_t index = 0, count = block.word_count(); index < count; ++index) {
    Word value = words[index] & ~facts_.word(block.first_fact + (index & block.fact_mask)).ghost;
    if (in_model(value)) {
      pointers |= Word{1} << std::min(index, Block::mapped_words);
      value = heap_base;
    }
    hasher.add(value);
  }
  // Facts are learned by class, so blocks of different classes must not stand in for each other.
  hasher.add(Word{block.first_fact} << 32U | block.size);
  block.summary.hash = hasher.value();
  block.summary.pointers = pointers;
}

void Heap::settle() {
  for (Block* block = first_dirty_; block != nullptr; block = block->next_dirty) {
    block->dirty = false;
    if (block->summary.live == 0) continue;
    undo_.save(block->summary);
    summarise(*block);
  }
  first_dirty_ = nullptr;
}

void Heap::forget_changes() {
  for (Block* block = first_dirty_; block != nullptr; block = block->next_dirty)
    block->dirty = false;
  first_dirty_ = nullptr;
}

} // namespace ctlpool::engine::cached
