#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/cached/base/storage.hpp"

// What a whole program tells the engine about its objects.
extern "C" {

// ---- For the runtime

void* ctlpool_allocate_as(std::size_t size, std::size_t alignment,
                          ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run unless `block` is null, or is the start of a live block of that storage.
void ctlpool_require_freeable(const void* block, ctlpool::engine::cached::Storage storage) noexcept;
/// Fails the run if the block came from a form of `new` that was given another size.
void ctlpool_require_size(const void* block, std::size_t size) noexcept;
}
