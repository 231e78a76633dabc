#pragma once

#include "engine/cached/memory/constants.hpp"
#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/execution.hpp"

// The faults that one thread can commit against an object, and the words for them.
namespace ctlpool::engine::cached {

/// For an access to the heap that does not lie within a live block.
[[noreturn]] void report_bad_access(Execution& execution, const Heap& heap, Address address);

/// For an access to the part of a live block that holds no object.
[[noreturn]] void report_spare_bytes(Execution& execution, const Block& block, Address address);

/// Fails the run if arithmetic has taken a pointer beyond the gaps around its object.
void require_near(Execution& execution, const Heap& heap, const Constants& constants, Address base,
                  Address derived);

/// Fails the run unless the address is null, or is the start of a live block of that storage.
void require_freeable(Execution& execution, const Heap& heap, Address address, Storage storage);

/// Fails the run if the address starts a block from `new` that has another size.
void require_size(Execution& execution, const Heap& heap, Address address, std::size_t size);

} // namespace ctlpool::engine::cached
