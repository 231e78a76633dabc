#pragma once

#include <functional>

#include "engine/cached/memory/placement.hpp"

namespace ctlpool::engine::cached {

/// Tells a block apart from the others of a state, whatever its address; 0 if nothing refers to it.
using BlockNames = std::function<Word(const Block&)>;

/// The decisions about blocks that are still part of the state.
Word hash_of_decisions(const Placement& placement, const BlockNames& name_of);

/// Which of those blocks could share an address.
Word hash_of_lives(const Placement& placement, const Heap& heap, const BlockNames& name_of);

} // namespace ctlpool::engine::cached
