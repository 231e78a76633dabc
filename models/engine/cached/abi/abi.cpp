#include "engine/cached/abi/abi.hpp"

#include <bit>

#include "engine/cached/machine/machine.hpp"

namespace ctlpool::engine::cached {
extern "C" {

void ctlpool_read(const void* address, std::size_t size) noexcept {
  Machine::active().memory.accesses.access(address_of(address), size, Accesses::Use::read);
}
void ctlpool_write(void* address, std::size_t size) noexcept {
  Machine::active().memory.accesses.access(address_of(address), size, Accesses::Use::write);
}
void ctlpool_accumulate(void* address, std::size_t size) noexcept {
  Machine::active().memory.accesses.accumulate(address_of(address), size);
}
bool ctlpool_is_observed(const void* address) noexcept {
  return Machine::active().memory.accesses.is_observed(address_of(address));
}
void ctlpool_read_maybe_unused(const void* address, std::size_t size, bool is_unused) noexcept {
  Machine::active().memory.accesses.access(
      address_of(address), size, is_unused ? Accesses::Use::unused_read : Accesses::Use::read);
}
void ctlpool_before_opaque_call() noexcept {
  Machine::active().memory.accesses.before_opaque_call(false);
}
void ctlpool_before_exception_call() noexcept {
  Machine::active().memory.accesses.before_opaque_call(true);
}
void* ctlpool_allocate(std::size_t size, std::size_t alignment) noexcept {
  Allocator& allocator = Machine::active().memory.allocator;
  return allocator.address_of(allocator.allocate(size, alignment));
}
void ctlpool_free(void* address) noexcept {
  Machine::active().memory.allocator.free(address_of(address));
}
std::uint64_t ctlpool_sched_atomic(void* address, std::uint64_t operand, std::uint64_t expected,
                                   std::uint64_t access) noexcept {
  return Machine::active().atomics.perform(
      {address_of(address), operand, expected, std::bit_cast<AtomicAccess>(access)});
}

void ctlpool_sched_await(const void* address, std::size_t size, std::uint64_t value) noexcept {
  Machine::active().atomics.await({address_of(address), value, size});
}
void ctlpool_sched_lock(void* mutex, bool recursive) noexcept {
  Machine::active().mutexes.lock({address_of(mutex), recursive});
}
bool ctlpool_sched_try_lock(void* mutex, bool recursive) noexcept {
  return Machine::active().mutexes.try_lock({address_of(mutex), recursive});
}
void ctlpool_sched_unlock(void* mutex) noexcept {
  Machine::active().mutexes.unlock(address_of(mutex));
}
WakeReason ctlpool_sched_wait(const void* condition, void* mutex, bool timed,
                              const void* flag) noexcept {
  return Machine::active().conditions.wait(
      {address_of(condition), address_of(mutex), address_of(flag), timed});
}
void ctlpool_sched_notify(const void* condition, bool all) noexcept {
  Machine::active().conditions.notify({address_of(condition), all});
}
void ctlpool_sched_spawn(void (*body)(void*), void* argument, const void* group) noexcept {
  Machine::active().lifecycle.spawn({body, argument, address_of(group)});
}
void ctlpool_sched_join(const void* group) noexcept {
  Machine::active().lifecycle.join(address_of(group));
}
void ctlpool_sched_rest() noexcept { Machine::active().lifecycle.rest(); }
void ctlpool_sched_pause() noexcept { Machine::active().lifecycle.pause(); }
void ctlpool_retire_group(const void* group) noexcept {
  Machine::active().lifecycle.retire_group(address_of(group));
}
const void* ctlpool_current_group() noexcept { return at(Machine::active().threads.self().group); }
void* ctlpool_thread_value() noexcept { return at(Machine::active().threads.self().value); }
void ctlpool_set_thread_value(void* value) noexcept {
  Machine::active().threads.self().value = address_of(value);
}
void ctlpool_set_collectable(bool on) noexcept {
  Machine::active().memory.allocator.set_collectable(on);
}
std::uint64_t ctlpool_fresh_name() noexcept {
  return Machine::active().memory.allocator.fresh_name();
}
bool ctlpool_peek_flag(const void* flag) noexcept { return *static_cast<const bool*>(flag); }
}
} // namespace ctlpool::engine::cached
