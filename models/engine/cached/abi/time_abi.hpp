#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/time_boxes.hpp"

// What a program asks of the engine about time. A time is in nanoseconds since the clock's start,
// and is usually a box.
//
// Where a call must follow one that may stop the thread, that keeps its arguments in the state.
extern "C" {

// ---- For the runtime

/// The pass follows boxes only in a program that calls one of these two.
std::int64_t ctlpool_sched_read_clock() noexcept;
/// A time that may be copied and calculated with. To compare it ends the search as incomplete.
std::int64_t ctlpool_time_unknown() noexcept;

/// A reading of a clock that may have been set to any time since the last one.
std::int64_t ctlpool_sched_read_settable_clock() noexcept;

/// The present, or 0 if no reading could tell when the wait began.
std::int64_t ctlpool_sched_start_wait() noexcept;
/// A reading that the library takes to see whether a deadline, which is a box, has passed.
std::int64_t ctlpool_sched_read_clock_after_wait() noexcept;
/// A sleep or a wait is over. Other threads may run before the end of a tracked sleep.
void ctlpool_sched_end_wait(bool is_tracked_sleep) noexcept;
/// No later reading is below the deadline. It follows ctlpool_sched_end_wait.
void ctlpool_time_pass(std::int64_t deadline) noexcept;
/// A sleep has begun that is not tracked. A trace must still leave room for it.
void ctlpool_time_add_uptime(std::int64_t duration) noexcept;
bool ctlpool_time_is_box(std::int64_t number) noexcept;
/// What the number would be if the clock stood at its start.
std::int64_t ctlpool_time_constant_part(std::int64_t number) noexcept;
/// Ends the search as incomplete if these bytes, which are about to be looked at, hold a box.
void ctlpool_time_require_bytes(const void* start, std::size_t size) noexcept;

// ---- Emitted by the pass, for numbers that have a box's tag

void ctlpool_sched_calculate() noexcept;
/// `instruction` is a BoxedInstruction. If neither operand is a box, gives `plain_result`.
std::uint64_t ctlpool_time_calculate(std::uint32_t instruction, std::uint64_t left,
                                     std::uint64_t right, std::uint64_t plain_result) noexcept;
/// Ends the search as incomplete if the number is a box, unless it is only written to `stream` and
/// that is a standard one. `format` is a NumberFormat.
void ctlpool_time_require_number(std::uint64_t number, std::uint32_t format,
                                 const void* stream) noexcept;
/// The number is known to be no box.
void ctlpool_time_note_plain(std::uint64_t number) noexcept;

// ---- Emitted by the pass, for accesses that could begin or end inside a box

void ctlpool_time_note_read(const void* start, std::size_t size) noexcept;
void ctlpool_time_before_write(const void* start, std::size_t size) noexcept;
void ctlpool_time_after_write(const void* start, std::size_t size) noexcept;
}
