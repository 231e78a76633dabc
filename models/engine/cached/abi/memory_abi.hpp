#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/layout.hpp"
#include "engine/cached/base/storage.hpp"

// What a whole program tells the engine about its objects.
extern "C" {

// ---- Emitted by the pass

/// `site` is the number of the declaration's first word. A variable is confined if no pointer to it
/// can outlive it or reach another thread.
void* ctlpool_begin_local(std::size_t size, std::size_t alignment, std::uint32_t site,
                          bool is_confined) noexcept;
/// It may be given null.
void ctlpool_end_local(const void* block) noexcept;
/// Comes at each landing pad, and ends the variables of the functions that the exception has left.
void ctlpool_end_unwound_locals() noexcept;
/// Fails the run if `derived` is too far outside the object of `base` to be known for one of its.
void ctlpool_check_arithmetic(const void* base, const void* derived) noexcept;
/// `extents` is an array of Constants::Extent.
void ctlpool_add_constants(const void* base, const void* extents, std::size_t count) noexcept;

// ---- For the runtime

/// The block is uninitialised, unless it is for a thread-local variable.
void* ctlpool_allocate_as(std::size_t size, std::size_t alignment,
                          ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run unless `block` is null, or is the start of a live block of that storage.
void ctlpool_require_freeable(const void* block, ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run if the block came from a form of `new` that was given another size.
void ctlpool_require_size(const void* block, std::size_t size) noexcept;
}
