#include "engine/cached/abi/program_abi.hpp"

#include <cerrno>

#include "engine/cached/machine/machine.hpp"

std::int32_t ctlpool_fuel = 0;

namespace ctlpool::engine::cached {
extern "C" {

void ctlpool_sched_yield() noexcept { Machine::active().lifecycle.yield(); }
void ctlpool_fence(std::uint32_t order) noexcept {
  Machine::active().atomics.fence(static_cast<MemoryOrder>(order));
}
bool ctlpool_sched_fails_spuriously() noexcept {
  Machine& machine = Machine::active();
  const bool fails = machine.spurious.fails();
  if (fails && !machine.spurious.are_unlimited()) machine.rounds.disturb();
  return fails;
}

void ctlpool_begin_round() noexcept { Machine::active().rounds.begin_round(); }
bool ctlpool_sched_round_repeats() noexcept { return Machine::active().rounds.repeats(); }
void ctlpool_end_rounds() noexcept { Machine::active().rounds.end_rounds(); }
bool ctlpool_sched_try_lock_weakly(void* mutex, bool recursive) noexcept {
  Machine& machine = Machine::active();
  return machine.mutexes.try_lock({address_of(mutex), recursive},
                                  /*may_fail_anyway=*/machine.spurious.are_unlimited());
}
int ctlpool_sched_choose(int count) noexcept { return Machine::active().environment.choose(count); }
int ctlpool_sched_sample(int count, const char* gap) noexcept {
  return Machine::active().environment.sample(count, gap);
}
WakeReason ctlpool_sched_wait_with_any_mutex(const void* condition, void* mutex, bool timed,
                                             const void* flag) noexcept {
  return Machine::active().conditions.wait({.condition = address_of(condition),
                                            .mutex = address_of(mutex),
                                            .flag = address_of(flag),
                                            .is_timed = timed,
                                            .takes_any_mutex = true});
}

bool ctlpool_has_waiters(const void* condition) noexcept {
  Machine::active().memory.accesses.touch_shared_state();
  return Machine::active().conditions.has_waiters(address_of(condition));
}
void ctlpool_add_global(void* address, std::size_t size, std::size_t alignment) noexcept {
  Machine::active().memory.allocator.add_global(address_of(address), size, alignment);
}
std::size_t ctlpool_size_of(const void* block) noexcept {
  const Block* const found = Machine::active().memory.heap.find(address_of(block));
  return found != nullptr ? found->size : 0;
}
bool ctlpool_is_whole_block(const void* start, std::size_t size) noexcept {
  const Block* const found = Machine::active().memory.heap.find(address_of(start));
  return found != nullptr && found->start == address_of(start) && found->size == size;
}
bool ctlpool_sched_sleep_on(const void* address, std::size_t size, std::uint64_t value,
                            bool timed) noexcept {
  return Machine::active().conditions.sleep_on({address_of(address), value, size, timed}, false) !=
         woken_by_time_out;
}
int ctlpool_sched_futex_wait(const std::uint32_t* address, bool is_shared, std::uint32_t value,
                             bool timed) noexcept {
  const std::optional<WakeReason> reason = Machine::active().conditions.sleep_on(
      {address_of(address), value, sizeof value, timed, is_shared}, true);
  if (!reason) return EAGAIN;
  return reason == woken_by_time_out ? ETIMEDOUT : 0;
}
int ctlpool_sched_futex_wake(const std::uint32_t* address, bool is_shared, bool all) noexcept {
  return Machine::active().conditions.wake_futex({address_of(address), all, is_shared});
}
void ctlpool_sched_wake_sleepers(const void* address, bool all) noexcept {
  Machine::active().conditions.wake_sleepers({address_of(address), all});
}
void ctlpool_sched_join_all() noexcept { Machine::active().lifecycle.join_all(); }
void ctlpool_sched_end_process(bool looks_for_leaks) noexcept {
  Machine::active().lifecycle.end_process(looks_for_leaks);
}
void ctlpool_misused(const char* message) noexcept {
  Machine::active().execution.fail(FaultKind::crash, message);
}
void ctlpool_unmodelled(const char* what) noexcept {
  Machine::active().execution.fail(FaultKind::unmodelled, what);
}
void ctlpool_reach_limit(const char* limit) noexcept {
  Machine::active().execution.reach_limit(limit);
}
}
} // namespace ctlpool::engine::cached
