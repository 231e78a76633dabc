#include "engine/cached/abi/abi.hpp"

#include <bit>

#include "engine/cached/machine.hpp"

namespace cached = ctlpool::engine::cached;
using cached::address_of;
using cached::Machine;

extern "C" {

const cached::Frame* ctlpool_top_frame = nullptr;

void ctlpool_read(const void* address, std::size_t size) noexcept {
  Machine::active().access(address_of(address), size, Machine::Use::read);
}
void ctlpool_write(void* address, std::size_t size) noexcept {
  Machine::active().access(address_of(address), size, Machine::Use::write);
}
void ctlpool_accumulate(void* address, std::size_t size) noexcept {
  Machine::active().accumulate(address_of(address), size);
}
bool ctlpool_is_observed(const void* address) noexcept {
  return Machine::active().is_observed(address_of(address));
}
void ctlpool_read_unless_blind(const void* address, std::size_t size, bool blind) noexcept {
  Machine::active().access(address_of(address), size,
                           blind ? Machine::Use::blind_read : Machine::Use::read);
}
void ctlpool_before_opaque_call() noexcept { Machine::active().before_opaque_call(false); }
void ctlpool_before_exception_call() noexcept { Machine::active().before_opaque_call(true); }
void* ctlpool_allocate(std::size_t size, std::size_t alignment) noexcept {
  return Machine::active().allocate(size, alignment);
}
void ctlpool_free(void* address) noexcept { Machine::active().free(address_of(address)); }
std::uint64_t ctlpool_sched_atomic(void* address, std::uint64_t operand, std::uint64_t expected,
                                   std::uint64_t access) noexcept {
  return Machine::active().atomic(address_of(address), operand, expected,
                                  std::bit_cast<cached::AtomicAccess>(access));
}

void ctlpool_sched_await(const void* address, std::size_t size, std::uint64_t value) noexcept {
  Machine::active().await(address_of(address), size, value);
}
void ctlpool_sched_lock(void* mutex, bool recursive) noexcept {
  Machine::active().lock(address_of(mutex), recursive);
}
bool ctlpool_sched_try_lock(void* mutex, bool recursive) noexcept {
  return Machine::active().try_lock(address_of(mutex), recursive);
}
void ctlpool_sched_unlock(void* mutex) noexcept { Machine::active().unlock(address_of(mutex)); }
cached::WakeReason ctlpool_sched_wait(const void* condition, void* mutex, bool timed,
                                      const void* flag) noexcept {
  return Machine::active().wait(address_of(condition), address_of(mutex), timed, address_of(flag));
}
void ctlpool_sched_notify(const void* condition, bool all) noexcept {
  Machine::active().notify(address_of(condition), all);
}
void ctlpool_sched_spawn(void (*body)(void*), void* argument, const void* group) noexcept {
  Machine::active().spawn(body, argument, address_of(group));
}
void ctlpool_sched_join(const void* group) noexcept { Machine::active().join(address_of(group)); }
void ctlpool_sched_rest() noexcept { Machine::active().rest(); }
void ctlpool_retire_group(const void* group) noexcept {
  Machine::active().retire_group(address_of(group));
}
const void* ctlpool_current_group() noexcept { return cached::at(Machine::active().self().group); }
void* ctlpool_thread_value() noexcept { return cached::at(Machine::active().self().value); }
void ctlpool_set_thread_value(void* value) noexcept {
  Machine::active().self().value = address_of(value);
}
void ctlpool_set_scaffolding(bool on) noexcept { Machine::active().set_scaffolding(on); }
std::uint64_t ctlpool_fresh_name() noexcept {
  // No address is used twice, so a dangling pointer makes a name.
  void* const block = ctlpool_allocate(0, 1);
  ctlpool_free(block);
  return address_of(block);
}
bool ctlpool_peek_flag(const void* flag) noexcept { return *static_cast<const bool*>(flag); }
}
