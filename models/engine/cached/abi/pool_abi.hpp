#pragma once

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/base/visits.hpp"

// What a shim needs besides abi.hpp in order to run inside a program.
extern "C" {

/// ctlpool_sched_wait, for a wait that never ends spuriously.
ctlpool::engine::cached::WakeReason ctlpool_sched_park(const void* condition, void* mutex,
                                                       bool timed, const void* flag) noexcept;

/// Two more pointers for each thread, which no other thread can use.
void* ctlpool_own_word(unsigned index) noexcept;
void ctlpool_set_own_word(unsigned index, void* value) noexcept;
/// Reads without a step and without a trace.
std::uint8_t ctlpool_peek_byte(const void* byte) noexcept;

void ctlpool_begin_visit(ctlpool::engine::cached::Visits* visits) noexcept;
void ctlpool_sched_end_visit(ctlpool::engine::cached::Visits* visits) noexcept;
/// Blocks until every visit has ended, and orders the caller after them. It races with the
/// beginning of a visit that is not ordered before it.
void ctlpool_sched_await_visits(ctlpool::engine::cached::Visits* visits) noexcept;
}
