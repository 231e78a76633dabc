#pragma once

#include <span>

#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/threads.hpp"

namespace ctlpool::engine::cached {

/// The first block that should have been freed, and that no root and no thread leads to. A
/// pointer is looked for at every `stride` bytes.
///
/// A program's runtime keeps an empty block for each thread that has yet to be joined. It waives
/// those joins by allocating an empty global of its own.
const Block* find_leak(const Heap& heap, std::span<const Block> roots, Threads& threads,
                       std::size_t stride);

} // namespace ctlpool::engine::cached
