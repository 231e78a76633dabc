#include "engine/cached/abi/shadow_abi.hpp"

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
namespace {

ShadowMemory& shadow_memory() { return Machine::active().memory.shadows; }
UnseenWrites& unseen_writes() { return Machine::active().memory.unseen_writes; }
MemberBounds& member_bounds() { return Machine::active().memory.members; }

std::string_view describe_use(ValueUse use) {
  switch (use) {
  case ValueUse::branch: return "a condition depends on a value that was never initialised";
  case ValueUse::address: return "an address depends on a value that was never initialised";
  case ValueUse::size: return "a size depends on a value that was never initialised";
  default: return "a function is given a value that was never initialised";
  }
}

/// Every write of the program's also writes a shadow.
void write_untyped(const void* address, std::size_t size) {
  Memory& memory = Machine::active().memory;
  memory.tags.write_untyped(memory.heap.find(address_of(address)), address_of(address), size);
}

void forget_tags(const void* address, std::size_t size) {
  Machine::active().memory.tags.forget(address_of(address), size);
}

void store_typed(Block* block, Address address, std::size_t size, std::uint64_t shadow,
                 std::uint32_t description) {
  Memory& memory = Machine::active().memory;
  if (block != nullptr) memory.tags.write(*block, address, size, description);
  memory.shadows.store(block, address, size, shadow);
  memory.members.forget(address, size);
}

} // namespace

extern "C" {

std::uint64_t ctlpool_load_shadow(const void* address, std::size_t size) noexcept {
  return shadow_memory().load(address_of(address), size);
}
void ctlpool_store_shadow(void* address, std::size_t size, std::uint64_t shadow) noexcept {
  write_untyped(address, size);
  shadow_memory().store(address_of(address), size, shadow);
  member_bounds().forget(address_of(address), size);
}
void ctlpool_test_shadow(const void* address, std::size_t size, ValueUse use) noexcept {
  if (ctlpool_load_shadow(address, size) != 0) ctlpool_uses_uninitialised(use);
}
std::uint64_t ctlpool_load_shadow_and_read(const void* address, std::size_t size) noexcept {
  Memory& memory = Machine::active().memory;
  const Block* const block = memory.accesses.access(address_of(address), size, Accesses::Use::read);
  return memory.shadows.load(block, address_of(address), size);
}
void ctlpool_store_shadow_and_write(void* address, std::size_t size,
                                    std::uint64_t shadow) noexcept {
  Memory& memory = Machine::active().memory;
  const Block* const block =
      memory.accesses.access(address_of(address), size, Accesses::Use::write);
  memory.tags.write_untyped(block, address_of(address), size);
  memory.shadows.store(block, address_of(address), size, shadow);
  memory.members.forget(address_of(address), size);
}
void ctlpool_store_typed(void* address, std::size_t size, std::uint64_t shadow,
                         std::uint32_t description) noexcept {
  Block* const block = Machine::active().memory.heap.find(address_of(address));
  store_typed(block != nullptr && block->holds(address_of(address), size) ? block : nullptr,
              address_of(address), size, shadow, description);
}
void ctlpool_store_typed_and_write(void* address, std::size_t size, std::uint64_t shadow,
                                   std::uint32_t description) noexcept {
  store_typed(
      Machine::active().memory.accesses.access(address_of(address), size, Accesses::Use::write),
      address_of(address), size, shadow, description);
}
void ctlpool_test_shadow_and_read(const void* address, std::size_t size, ValueUse use) noexcept {
  if (ctlpool_load_shadow_and_read(address, size) != 0) ctlpool_uses_uninitialised(use);
}
void ctlpool_fill_shadow(void* address, std::size_t size, std::uint8_t shadow) noexcept {
  write_untyped(address, size);
  shadow_memory().fill(address_of(address), size, shadow);
  member_bounds().forget(address_of(address), size);
}
void ctlpool_copy_shadow(void* to, const void* from, std::size_t size) noexcept {
  write_untyped(to, size);
  shadow_memory().copy(address_of(to), address_of(from), size);
  member_bounds().copy(address_of(to), address_of(from), size);
}
void ctlpool_end_object(void* address, std::size_t size) noexcept {
  shadow_memory().fill(address_of(address), size, 0xff);
}
void ctlpool_set_spare_bits(const std::uint64_t* word, unsigned first, const std::uint64_t* limit,
                            bool are_spare) noexcept {
  if (word >= limit) return;
  // The end of a bit is a write, so that it races with a use that is not ordered before it.
  if (are_spare)
    Machine::active().memory.accesses.access(address_of(word), word_size, Accesses::Use::write);
  shadow_memory().store(address_of(word), word_size, are_spare ? ~Word{0} << first : 0);
  shadow_memory().fill(address_of(word + 1), (limit - word - 1) * word_size, are_spare ? 0xff : 0);
}
void ctlpool_check_bit(const std::uint64_t* word, std::uint64_t mask) noexcept {
  if ((ctlpool_load_shadow(word, word_size) & mask) != 0)
    Machine::active().execution.fail(FaultKind::crash,
                                     "an access lies past the last element of a vector");
}
void ctlpool_watch_object(const void* address, std::size_t size) noexcept {
  forget_tags(address, size);
  unseen_writes().watch_object(address_of(address), size);
}
void ctlpool_watch_with_buffers(const void* address, std::size_t size) noexcept {
  unseen_writes().watch_with_buffers(address_of(address), size);
}
void ctlpool_watch_text(const void* address, std::size_t size) noexcept {
  forget_tags(address, size);
  unseen_writes().watch_text(address_of(address), size);
}
void ctlpool_settle_watches() noexcept { unseen_writes().settle(); }
void ctlpool_uses_uninitialised(ValueUse use) noexcept {
  Machine::active().execution.fail(FaultKind::uninitialised_read, describe_use(use));
}

void ctlpool_use_value(int /*value*/) noexcept {}
void ctlpool_define(void* address, std::size_t size) noexcept {
  // The library may only have read it, so a seal is no obstacle.
  forget_tags(address, size);
  shadow_memory().fill(address_of(address), size, 0);
  member_bounds().forget(address_of(address), size);
}
void ctlpool_read_defined(const void* address, std::size_t size) noexcept {
  Machine::active().memory.accesses.access(address_of(address), size, Accesses::Use::read);
  if (!shadow_memory().is_defined(address_of(address), size))
    ctlpool_uses_uninitialised(ValueUse::argument);
}
}
} // namespace ctlpool::engine::cached
