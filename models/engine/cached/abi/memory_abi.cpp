#include "engine/cached/abi/memory_abi.hpp"

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/memory/misuse.hpp"

namespace ctlpool::engine::cached {
extern "C" {

void* ctlpool_begin_local(std::size_t size, std::size_t alignment, std::uint32_t site,
                          bool is_confined) noexcept {
  Memory& memory = Machine::active().memory;
  Block& block = memory.locals.begin({size, alignment, site, is_confined},
                                     address_of(__builtin_frame_address(0)));
  memory.shadows.start_undefined(block);
  return at(block.start);
}
void ctlpool_end_local(const void* block) noexcept {
  Memory& memory = Machine::active().memory;
  if (block != nullptr) memory.locals.end(*memory.heap.find(address_of(block)));
}
void ctlpool_end_unwound_locals() noexcept {
  Machine::active().memory.locals.end_deeper_than(address_of(__builtin_frame_address(0)));
}
void ctlpool_check_arithmetic(const void* base, const void* derived) noexcept {
  Machine& machine = Machine::active();
  require_near(machine.execution, machine.memory.heap, machine.memory.accesses.constants,
               address_of(base), address_of(derived));
}
void ctlpool_add_constants(const void* base, const void* extents, std::size_t count) noexcept {
  Machine::active().memory.accesses.constants = {
      address_of(base), {static_cast<const Constants::Extent*>(extents), count}};
}

void* ctlpool_allocate_as(std::size_t size, std::size_t alignment, Storage storage) noexcept {
  Memory& memory = Machine::active().memory;
  Block& block = memory.heap[memory.allocator.allocate(size, alignment, storage)];
  if (storage != Storage::of_a_thread) memory.shadows.start_undefined(block);
  return at(block.start);
}
void ctlpool_require_freeable(const void* block, Storage storage) noexcept {
  Machine& machine = Machine::active();
  require_freeable(machine.execution, machine.memory.heap, address_of(block), storage);
}
void ctlpool_require_size(const void* block, std::size_t size) noexcept {
  Machine& machine = Machine::active();
  require_size(machine.execution, machine.memory.heap, address_of(block), size);
}
}
} // namespace ctlpool::engine::cached
