#pragma once

#include <cstddef>
#include <cstdint>

namespace ctlpool {
enum class TaskId : std::uint64_t;
namespace check {
class PoolMonitor;
} // namespace check
} // namespace ctlpool

namespace ctlpool::program {

/// What a thread's interrupt flag holds.
enum class Sender : std::uint8_t { nobody, pool, cancel, program };

/// The words that the engine keeps for each thread of a program with pools.
enum class Own : std::uint8_t { thread, innermost_call };

} // namespace ctlpool::program

// What the model's shim asks of the runtime and of the checker.
extern "C" {

// ---- runtime/

/// Starts a thread that ctlpool_sched_join(group) waits for. The thread has `thread` as its
/// Own::thread, and calls `run` on that. After its thread-local variables have gone it calls `end`.
void ctlpool_start_member(const void* group, void* thread, void (*run)(void*), void (*end)(void*));
/// The steady clock's time at the start of a wait. It is no box if no reading could tell.
std::int64_t ctlpool_tracked_start();
/// A wait has lasted until this time of the steady clock.
void ctlpool_waited_until(std::int64_t deadline);
/// For a deadline that follows from ctlpool_tracked_start().
bool ctlpool_is_overdue(std::int64_t deadline);

// ---- pool_watch.cpp

/// The monitor for the pool whose ctl has just been made, and where that pool is.
ctlpool::check::PoolMonitor* ctlpool_free_monitor() noexcept;
void* ctlpool_new_pool() noexcept;
/// Ends the search as incomplete unless the watch has begun, and has found these sizes.
void ctlpool_require_watched(const ctlpool::check::PoolMonitor* monitor, int core,
                             int max) noexcept;
void ctlpool_group_made() noexcept;
/// It may end a schedule on which an allocation has failed.
void ctlpool_sched_pool_ends(const void* member) noexcept;
void ctlpool_task_identified(ctlpool::TaskId id) noexcept;
/// `pending` is in the worker's interrupt flag.
void ctlpool_task_begins(ctlpool::check::PoolMonitor* monitor, ctlpool::TaskId id,
                         ctlpool::program::Sender pending) noexcept;
void ctlpool_task_ends(ctlpool::check::PoolMonitor* monitor, bool threw,
                       ctlpool::program::Sender pending) noexcept;
/// The thread has cleared an interrupt that a pool sent.
void ctlpool_pools_interrupt_taken() noexcept;
}
