#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/base/member_extent.hpp"
#include "engine/cached/base/storage.hpp"

// What a whole program tells the engine about its objects.
extern "C" {

// ---- Emitted by the pass

/// `site` is the number of the declaration's first word. A variable is confined if no pointer to it
/// can outlive it or reach another thread.
void* ctlpool_begin_local(std::size_t size, std::size_t alignment, std::uint32_t site,
                          bool is_confined) noexcept;
void* ctlpool_begin_coroutine_local(std::size_t size, std::size_t alignment) noexcept;
/// For both kinds. It may be given null.
void ctlpool_end_local(void* block) noexcept;
/// Comes at each landing pad, and ends the variables of the functions that the exception has left.
void ctlpool_end_unwound_locals() noexcept;
/// Fails the run if `derived` is too far outside the object of `base` to be known for one of its.
void ctlpool_check_arithmetic(const void* base, const void* derived) noexcept;
/// `extents` is an array of Constants::Extent.
void ctlpool_add_constants(const void* base, const void* extents, std::size_t count) noexcept;
void ctlpool_end_shared_object(const void* object) noexcept;
/// These two come before the first block: see Heap.
void ctlpool_widen_gaps(std::size_t least) noexcept;
void ctlpool_note_number(std::uint64_t number) noexcept;

// ---- Emitted for pointers to members: see memory/member_bounds.hpp

void ctlpool_check_member(const void* address, std::size_t size,
                          ctlpool::engine::cached::Member member,
                          const ctlpool::engine::cached::MemberNote* notes) noexcept;
/// For a fill or a copy.
void ctlpool_check_member_bytes(const void* address, std::size_t size,
                                ctlpool::engine::cached::Member member,
                                const ctlpool::engine::cached::MemberNote* notes) noexcept;
void ctlpool_check_member_text(const char* text, std::size_t precision,
                               ctlpool::engine::cached::Member member,
                               const ctlpool::engine::cached::MemberNote* notes) noexcept;
std::uint64_t ctlpool_stretch_member(ctlpool::engine::cached::Member member,
                                     std::size_t padding) noexcept;
void ctlpool_pass_member(const void* function, unsigned slot,
                         ctlpool::engine::cached::Member member) noexcept;
ctlpool::engine::cached::Member ctlpool_take_member(const void* function, unsigned slot) noexcept;
void ctlpool_store_member(const void* place, ctlpool::engine::cached::Member member) noexcept;
ctlpool::engine::cached::Member ctlpool_load_member(const void* place) noexcept;

// ---- Emitted for allocations that may fail: see pass/allocation_failures.hpp

bool ctlpool_sched_choose_failure(std::uint32_t handler) noexcept;
std::uint32_t ctlpool_locks_held() noexcept;
/// The caller takes no notice of a failure that this handler has met. So the run ends, unless the
/// error path has kept a lock.
void ctlpool_sched_ignore_failure(std::uint32_t handler, std::uint32_t locks_before) noexcept;
/// If this handler has met the failure, the program can no longer stop on account of it.
void ctlpool_settle_failure(std::uint32_t handler) noexcept;
/// Ends the run without a fault, if an allocation has failed.
void ctlpool_sched_excuse_stop() noexcept;

// ---- For the runtime

/// A vector has the block at `start`, and its elements now end at `end`.
void ctlpool_set_end_of_elements(const void* start, const void* end_of_capacity,
                                 const void* end) noexcept;
/// The block is uninitialised, unless it is for a thread-local variable.
void* ctlpool_allocate_as(std::size_t size, std::size_t alignment,
                          ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run unless `block` is null, or is the start of a live block of that storage.
void ctlpool_require_freeable(const void* block, ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run if the block came from a form of `new` that was given another size.
void ctlpool_require_size(const void* block, std::size_t size) noexcept;
}
