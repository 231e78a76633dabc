#include "engine/cached/abi/memory_abi.hpp"

#include "engine/cached/machine/machine.hpp"
#include "engine/cached/memory/frees.hpp"

namespace ctlpool::engine::cached {
extern "C" {

void* ctlpool_allocate_as(std::size_t size, std::size_t alignment, Storage storage) noexcept {
  Allocator& allocator = Machine::active().memory.allocator;
  return allocator.address_of(allocator.allocate(size, alignment, storage));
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
