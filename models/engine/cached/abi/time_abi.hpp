#pragma once

#include <cstdint>

#include "engine/cached/base/eras.hpp"

// What a program asks of the engine about time.
extern "C" {

/// A clock is 8 zeroed bytes in a global. This moves it past every timestamp in the program.
void ctlpool_sched_pass_time(void* clock) noexcept;
/// The present era.
std::uint64_t ctlpool_sched_read_clock(void* clock) noexcept;
}
