#include "engine/cached/memory/allocator.hpp"

#include <algorithm>
#include <cstdlib>

namespace ctlpool::engine::cached {

Block& Allocator::require_room(Block* block) {
  if (block != nullptr) return *block;
  execution_.reach_limit(Heap::reserved_size() == heap_size
                             ? "the limit of 1 GiB that one schedule may allocate, gaps included"
                             : "the limit on what one schedule may allocate under ulimit -v");
}

Block& Allocator::add_block(std::size_t size, std::size_t alignment, BlockKind kind) {
  Block& block = require_room(heap_.allocate(size, alignment, kind));
  races_.forget(block.start, std::max<std::size_t>(size, 1));
  execution_.note_access(block.start, std::max<std::size_t>(size, 1), Doing::allocates);
  return block;
}

BlockId Allocator::allocate(std::size_t size, std::size_t alignment, Storage storage) {
  Block& block = add_block(size, alignment, phase_.next_kind);
  block.storage = storage;
  if (storage != Storage::unknown) accesses_.note_allocation(block);
  return heap_.id_of(block);
}

BlockId Allocator::allocate_for_library(std::size_t size) {
  return heap_.id_of(add_block(size, alignof(std::max_align_t), BlockKind::library));
}

Word Allocator::fresh_name() { return heap_.name_of(require_room(heap_.add_name())); }

void Allocator::free(Address address) {
  if (!in_model(address)) return std::free(at(address)); // null, or made while peeking
  execution_.end_any_peek();
  Block* const block = accesses_.require_alive(address, 0);
  if (block == nullptr || block->start != address)
    execution_.fail(FaultKind::crash, "memory is freed that was not allocated");
  accesses_.check_free(*block);
  heap_.free(*block);
}

void Allocator::set_end_of_elements(Address start, Address end_of_capacity, Address end) {
  Block* const block = heap_.find(start);
  // A program's own operator new may have cut the vector's memory out of a larger block.
  if (block == nullptr || block->live == 0 || block->start != start ||
      block->start + block->size != end_of_capacity || end - start > block->size)
    return;
  // The end of an element is a write, so that it races with a use that is not ordered before it.
  if (const Address old_end = end_of_capacity - block->contents.spare_bytes;
      end < old_end && !heap_.is_private(*block))
    accesses_.access(end, old_end - end, Accesses::Use::write);
  undo_.save(block->contents);
  heap_.touch(*block);
  block->contents.spare_bytes = static_cast<std::uint32_t>(end_of_capacity - end);
}

void Allocator::end_shared_object(Address object) {
  Block* const block = heap_.find(object);
  if (block == nullptr || !block->holds(object, 0) || block->storage != Storage::from_new)
    return; // the program has its own operator new
  set_end_of_elements(block->start, block->start + block->size, object);
  block->contents.object_has_ended = true;
}

void Allocator::add_global(Address address, std::size_t size, std::size_t alignment) {
  if (heap_[allocate(size, alignment, Storage::global)].start != address)
    execution_.reach_limit(
        "an error in the checker: the pass and the heap place a global differently");
  undo_.save(phase_);
  ++phase_.globals;
}

void Allocator::end_set_up() {
  if (phase_.next_kind == BlockKind::fixed) set_collectable(false);
}

void Allocator::set_collectable(bool on) {
  undo_.save(phase_);
  phase_.next_kind = on ? BlockKind::collectable : BlockKind::ordinary;
}

} // namespace ctlpool::engine::cached
