#pragma once

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/abi/address_abi.hpp"
#include "engine/cached/abi/time_abi.hpp"
#include "engine/cached/base/layout.hpp"

// What a whole program needs of the engine besides abi.hpp: globals, an exit, futexes and a clock.
extern "C" {

// ---- Emitted by the pass

/// The loop iterations that the running thread may still make before it has to yield.
extern std::int32_t ctlpool_fuel;
void ctlpool_sched_yield() noexcept;
/// `order` is a MemoryOrder.
void ctlpool_fence(std::uint32_t order) noexcept;
/// Whether this weak compare-and-exchange fails for no reason. It counts as a spurious wake-up.
bool ctlpool_sched_fails_spuriously() noexcept;
/// These three are for a loop that polls a fixed number of times. The second ends a round, and says
/// whether all the rest may be taken to go the same way.
void ctlpool_begin_round() noexcept;
bool ctlpool_sched_round_repeats() noexcept;
void ctlpool_end_rounds() noexcept;

// ---- For the runtime

/// As ctlpool_sched_try_lock, for an attempt that could also have failed spuriously.
bool ctlpool_sched_try_lock_weakly(void* mutex, bool recursive) noexcept;
/// A number below `count`, which is at most 255. The search tries each.
int ctlpool_sched_choose(int count) noexcept;
/// One of the first `count` values of a setting that has many more, and the same all through a run.
/// A search that finds no fault is then incomplete, for the reason in `gap`, which is a constant.
int ctlpool_sched_sample(int count, const char* gap) noexcept;
/// As ctlpool_sched_wait, but other threads may wait on the condition with other mutexes.
ctlpool::engine::cached::WakeReason ctlpool_sched_wait_with_any_mutex(const void* condition,
                                                                      void* mutex, bool timed,
                                                                      const void* flag) noexcept;
/// Whether a thread waits on this condition and has not been notified. It is no step: the answer
/// is exact only while the caller holds the waiters' mutex or is ordered after their waits.
bool ctlpool_has_waiters(const void* condition) noexcept;
/// Allocates the next global variable, which must land at `address`. They precede all other blocks.
void ctlpool_add_global(void* address, std::size_t size, std::size_t alignment) noexcept;
/// Of a heap block, or 0 for any other address.
std::size_t ctlpool_size_of(const void* block) noexcept;
/// It may have been freed.
bool ctlpool_is_whole_block(const void* start, std::size_t size) noexcept;
/// Waits for a wake-up, unless the atomic differs from `value`. False after a time-out. Neither
/// this nor the wake-up orders anything, so the caller must look at the atomic again.
bool ctlpool_sched_sleep_on(const void* address, std::size_t size, std::uint64_t value,
                            bool timed) noexcept;
/// The atomic need not exist any more.
void ctlpool_sched_wake_sleepers(const void* address, bool all) noexcept;
/// The same two for a program's own futex, whose wait may also end spuriously. The wait returns 0,
/// EAGAIN or ETIMEDOUT. The wake-up returns how many it woke, and orders itself with them.
int ctlpool_sched_futex_wait(const std::uint32_t* address, bool is_shared, std::uint32_t value,
                             bool timed) noexcept;
int ctlpool_sched_futex_wake(const std::uint32_t* address, bool is_shared, bool all) noexcept;
/// Blocks until every other thread has ended, and orders the caller after them all.
void ctlpool_sched_join_all() noexcept;
/// Ends every thread. A leak is a block that no global and no thread leads to.
[[noreturn]] void ctlpool_sched_end_process(bool looks_for_leaks) noexcept;
/// Fails the run as a crash.
[[noreturn]] void ctlpool_misused(const char* message) noexcept;
/// Ends the search as incomplete. The text must be a constant.
[[noreturn]] void ctlpool_reach_limit(const char* limit) noexcept;
/// The same, with the trace that leads to what the checker cannot model.
[[noreturn]] void ctlpool_unmodelled(const char* what) noexcept;
}
