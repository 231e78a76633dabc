#include "engine/cached/memory/heap.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/region.hpp"
#include "support/resources.hpp"

namespace ctlpool::engine::cached {

std::size_t Heap::reserved_size() {
  // The tables about the heap take ten times as much again, and the search needs the rest.
  constexpr std::size_t least = std::size_t{32} << 20U;
  static const std::size_t size =
      std::clamp(std::bit_floor(support::address_space_limit() / 32), least, heap_size);
  return size;
}

Heap::Heap(const Threads& threads, Assumptions& assumptions, UndoLog& undo)
    : threads_(threads), assumptions_(assumptions), undo_(undo),
      block_limit_(reserved_size() / (heap_size / most_blocks)) {
  // These outlive the search, so that the next one in this process finds their pages mapped.
  static const support::Region memory(reserved_size(), support::Sharing::this_process, heap_base);
  static const support::Region blocks(block_limit_ * sizeof(Block));
  static const support::Region block_at(reserved_size() / granule * sizeof(BlockId));
  blocks_ = blocks.as<Block>();
  block_at_ = block_at.as<BlockId>();
}

Block* Heap::add_name() {
  if (extent_.count == block_limit_) return nullptr;
  Block& block = blocks_[extent_.count++];
  // One that was taken back is still in the list of changes.
  Block fresh{};
  fresh.start = name_of(block);
  fresh.dirty_chunks = block.dirty_chunks;
  fresh.next_dirty = block.next_dirty;
  return &(block = fresh);
}

LiveLinks& Heap::edit_links(std::uint32_t index) {
  if (index == LiveLinks::none) return extent_.ends;
  if (index < first_new_) undo_.save(blocks_[index].links);
  return blocks_[index].links;
}

Block* Heap::allocate(std::size_t size, std::size_t alignment, BlockKind kind) {
  if (size > heap_size || alignment > heap_size) return nullptr;
  const auto [offset, end] =
      place_block(extent_.top, size, alignment, gap_around(size, least_gap_));
  Block* const block = end <= capacity_ ? add_name() : nullptr;
  if (block == nullptr) return nullptr;
  if (heap_base + end > least_number_) [[unlikely]] {
    assumptions_.note_gap({"a constant of the program that equals an address of the checker's, "
                           "whose low 48 bits start with 0x5a5a; use another number",
                           ""});
    assumptions_.refute(Assumption::addresses_do_not_escape);
  }
  const Spot among_fixed = place_block(extent_.fixed_bytes, size, alignment, 0);
  if (kind == BlockKind::fixed && among_fixed.end > Assumptions::fixed_words * word_size)
    kind = BlockKind::ordinary;

  std::fill(block_at_ + extent_.top / granule, block_at_ + end / granule, id_of(*block));
  std::memset(at(heap_base + offset), 0, among_fixed.end - among_fixed.offset);
  extent_.top = static_cast<std::uint32_t>(end);
  if (kind != BlockKind::collectable) ++extent_.owned;
  if (kind == BlockKind::library) ++extent_.of_the_library;

  block->links = {.older = std::exchange(extent_.ends.older, index_of(*block))};
  edit_links(block->links.older).newer = index_of(*block);
  block->live = 1;
  block->start = heap_base + offset;
  block->size = static_cast<std::uint32_t>(size);
  block->kind = kind;
  block->log_alignment = static_cast<std::uint8_t>(std::countr_zero(std::max(alignment, granule)));
  if (kind == BlockKind::fixed) {
    fixed_.at(extent_.fixed++) = block;
    extent_.fixed_bytes = static_cast<std::uint32_t>(among_fixed.end);
    block->usage_class = static_cast<std::uint32_t>(among_fixed.offset / word_size);
    block->usage_mask = Assumptions::fixed_words - 1;
  } else {
    block->usage_class = Assumptions::first_word_of_class(std::max(block->word_count(), 1U),
                                                          kind == BlockKind::collectable);
    block->usage_mask = widest_class - 1;
  }
  touch(*block);
  return block;
}

void Heap::note_end(Block& block) {
  if (!is_new(block)) undo_.save(block.successor);
  block.successor = blocks_ + extent_.count;
}

void Heap::free(Block& block) {
  note_end(block);
  if (!is_new(block)) {
    undo_.save(block.node.summary);
    undo_.save(block.live);
  }
  block.node.summary = {};
  block.live = 0;
  edit_links(block.links.older).newer = block.links.newer;
  edit_links(block.links.newer).older = block.links.older;
  if (block.kind != BlockKind::collectable) --extent_.owned;
  if (block.kind == BlockKind::library) --extent_.of_the_library;
}

void Heap::take_back_confined_blocks() {
  for (; extent_.count > first_new_; --extent_.count) {
    const Block& newest = blocks_[extent_.count - 1];
    if (newest.live != 0 || !newest.is_confined) break;
    extent_.top =
        static_cast<std::uint32_t>(newest.start - heap_base - gap_around(newest.size, least_gap_));
  }
  first_private_ = std::min(first_private_, extent_.count);
}

void Heap::save_whole(Block& block) {
  touch(block);
  undo_.save(at(block.start), block.word_count() * word_size);
}

void Heap::before_unseen_writes() {
  if (std::exchange(all_saved_, true)) return;
  for (Block& block : live_blocks()) {
    if (!is_new(block)) save_whole(block);
  }
}

void Heap::before_writes_to_exceptions() {
  std::uint32_t left = extent_.of_the_library;
  for (Block& block : live_blocks_from_the_newest()) {
    if (left == 0) return;
    if (block.kind != BlockKind::library) continue;
    if (!is_new(block)) save_whole(block);
    --left;
  }
}

} // namespace ctlpool::engine::cached
