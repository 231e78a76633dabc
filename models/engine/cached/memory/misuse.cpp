#include "engine/cached/memory/misuse.hpp"

#include <string>

#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

std::string describe_block(Storage storage) {
  switch (storage) {
  case Storage::from_malloc: return "a block from malloc";
  case Storage::from_new: return "a block from new";
  case Storage::from_new_array: return "a block from new[]";
  case Storage::from_mmap: return "a mapping";
  case Storage::global: return "a global variable";
  case Storage::local: return "a local variable";
  case Storage::of_a_thread: return "a thread-local variable";
  case Storage::of_a_coroutine: return "a local variable of a coroutine";
  default: return "a heap block";
  }
}

std::string describe_freeing(Storage storage) {
  if (storage == Storage::from_malloc) return " is given to free or realloc";
  if (storage == Storage::from_mmap) return " is given to munmap";
  return storage == Storage::from_new ? " is given to delete" : " is given to delete[]";
}

} // namespace

void report_bad_access(Execution& execution, const Heap& heap, Address address) {
  const HostScope host;
  const Block* const block = heap.find(address);
  if (block == nullptr) execution.fail(FaultKind::crash, "the program follows an invalid pointer");
  if (block->live != 0)
    execution.fail(FaultKind::crash, (address < block->start ? "an access lies before the start of "
                                                             : "an access runs past the end of ") +
                                         describe_block(block->storage));
  execution.note_access(block->start, 1, Doing::uses);
  const bool is_variable = block->storage == Storage::local ||
                           block->storage == Storage::of_a_thread ||
                           block->storage == Storage::of_a_coroutine;
  execution.fail(FaultKind::use_after_free,
                 is_variable ? describe_block(block->storage) + " is used after its end"
                             : "memory is used after it was freed",
                 block->start);
}

void report_spare_bytes(Execution& execution, const Block& block, Address address) {
  if (!block.contents.object_has_ended)
    execution.fail(FaultKind::crash, "an access lies past the last element of a vector");
  execution.note_access(address, 1, Doing::uses);
  execution.fail(FaultKind::use_after_free, "an object is used after its last shared_ptr has gone",
                 address);
}

void require_near(Execution& execution, const Heap& heap, const Constants& constants, Address base,
                  Address derived) {
  if (const Block* const block = heap.find(base)) {
    if (heap.find(derived) == block) return;
    const HostScope host;
    execution.fail(FaultKind::crash,
                   "an index or an offset leads far outside " + describe_block(block->storage));
  }
  const Constants::Extent* const constant = constants.find(base);
  if (constant != nullptr && constants.find(derived) != constant)
    execution.fail(FaultKind::crash, "an index or an offset leads far outside a constant");
}

void require_freeable(Execution& execution, const Heap& heap, Address address, Storage storage) {
  if (address == 0) return;
  const Block* const block = heap.find(address);
  if (block != nullptr && block->live == 0) return; // the free itself reports that
  const bool fits =
      block != nullptr && (block->storage == storage || block->storage == Storage::unknown);
  if (fits && block->start == address) return;
  const HostScope host;
  if (block == nullptr)
    execution.fail(FaultKind::crash, "memory that was not allocated" + describe_freeing(storage));
  execution.fail(FaultKind::crash, (fits ? "a pointer into the middle of " : "") +
                                       describe_block(block->storage) + describe_freeing(storage));
}

void require_size(Execution& execution, const Heap& heap, Address address, std::size_t size) {
  const Block* const block = heap.find(address);
  if (block == nullptr || block->live == 0 || block->start != address || block->size == size ||
      (block->storage != Storage::from_new && block->storage != Storage::from_new_array))
    return;
  const HostScope host;
  execution.fail(FaultKind::crash, describe_block(block->storage) + " has " +
                                       std::to_string(block->size) + " bytes and is deleted as " +
                                       std::to_string(size) +
                                       ": the type is wrong, or lacks a virtual destructor");
}

} // namespace ctlpool::engine::cached
