#pragma once

#include <span>

#include "engine/cached/memory/heap.hpp"
#include "engine/cached/threads/threads.hpp"

namespace ctlpool::engine::cached {

/// The first block that should have been freed, and that no root and no thread leads to.
const Block* find_leak(const Heap& heap, std::span<const Block> roots, Threads& threads);

} // namespace ctlpool::engine::cached
