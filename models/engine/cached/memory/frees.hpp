#pragma once

#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/execution.hpp"

// Whether a program frees a block in the way that its allocation asks for.
namespace ctlpool::engine::cached {

/// Fails the run unless the address is null, or is the start of a live block of that storage.
void require_freeable(Execution& execution, const Heap& heap, Address address, Storage storage);

/// Fails the run if the address starts a block from `new` that has another size.
void require_size(Execution& execution, const Heap& heap, Address address, std::size_t size);

} // namespace ctlpool::engine::cached
