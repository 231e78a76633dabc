#pragma once

#include <cstddef>
#include <cstdint>
#include <typeinfo>

#include "engine/cached/base/frame.hpp"
#include "engine/cached/base/operands.hpp"

// All that instrumented code and the cached engine share. The pass emits calls to some of these
// functions, and a shim calls the rest. A function named ctlpool_sched_* may switch threads.
extern "C" {

// ---- Emitted by the pass

void ctlpool_read(const void* address, std::size_t size) noexcept;
void ctlpool_write(void* address, std::size_t size) noexcept;
/// A read whose value only flows back into the same place, as in `++counter`.
void ctlpool_accumulate(void* address, std::size_t size) noexcept;
/// Whether anything but such an accumulation ever reads this place.
bool ctlpool_is_observed(const void* address) noexcept;
/// A read whose value, if `is_unused`, only flows into a counter that nothing looks at.
void ctlpool_read_maybe_unused(const void* address, std::size_t size, bool is_unused) noexcept;
/// Comes before a call to code that the pass did not see, which may write any heap block.
void ctlpool_before_opaque_call() noexcept;
/// The same, for the parts of the C++ runtime that write only to exceptions.
void ctlpool_before_exception_call() noexcept;
/// Throws without the unwinder: the exception goes into ctlpool_exception_in_flight, which the
/// caller, and each caller above it, looks at on return.
void ctlpool_throw(void* object, std::type_info* type, void (*destroy)(void*)) noexcept;
/// Whether `catch (type)` takes the exception; null stands for `catch (...)`.
bool ctlpool_catches(void* exception, const std::type_info* type) noexcept;
void* ctlpool_allocate(std::size_t size, std::size_t alignment) noexcept;
void ctlpool_free(void* address) noexcept;
/// Performs the operation, and returns the old value.
std::uint64_t ctlpool_sched_atomic(void* address, std::uint64_t operand, std::uint64_t expected,
                                   std::uint64_t access) noexcept;

// ---- For shims. A mutex is 8 zeroed bytes; a condition or a group is any byte of its own.

/// Blocks until the atomic holds `value`. The caller's next atomic operation follows at once.
void ctlpool_sched_await(const void* address, std::size_t size, std::uint64_t value) noexcept;
void ctlpool_sched_lock(void* mutex, bool recursive) noexcept;
bool ctlpool_sched_try_lock(void* mutex, bool recursive) noexcept;
void ctlpool_sched_unlock(void* mutex) noexcept;
/// Also ends if the byte at `flag`, unless that is null, is or becomes nonzero.
ctlpool::engine::cached::WakeReason ctlpool_sched_wait(const void* condition, void* mutex,
                                                       bool timed, const void* flag) noexcept;
void ctlpool_sched_notify(const void* condition, bool all) noexcept;
void ctlpool_sched_spawn(void (*body)(void*), void* argument, const void* group) noexcept;
/// Blocks until every thread of the group has ended.
void ctlpool_sched_join(const void* group) noexcept;
void ctlpool_sched_rest() noexcept;
/// Lets other threads run. What the caller does next is one step with its next operation.
void ctlpool_sched_pause() noexcept;
/// Fails the run if a thread of the group is still alive.
void ctlpool_retire_group(const void* group) noexcept;
const void* ctlpool_current_group() noexcept;
/// One pointer for each thread.
void* ctlpool_thread_value() noexcept;
void ctlpool_set_thread_value(void* value) noexcept;
/// While on, new blocks are part of the state only as long as something points to them.
void ctlpool_set_collectable(bool on) noexcept;
/// A number that differs from every other and that the search renames, like an address.
std::uint64_t ctlpool_fresh_name() noexcept;
/// Reads without a step and without a trace.
bool ctlpool_peek_flag(const void* flag) noexcept;
}
