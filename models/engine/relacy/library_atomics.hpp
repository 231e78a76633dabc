#pragma once

#include <atomic>

#include "engine/relacy/shadow_memory.hpp"

// Atomics that bypass the shim, such as the counts of a shared_ptr and the state of a stop_token.
// They take no step and their values stay in place, but Relacy orders memory as each one asks.
namespace ctlpool::engine::relacy::library_atomic {

void load(Bytes atomic, std::memory_order order);
void store(Bytes atomic, std::memory_order order);
void update(Bytes atomic, std::memory_order order);
void fence(std::memory_order order);

} // namespace ctlpool::engine::relacy::library_atomic
