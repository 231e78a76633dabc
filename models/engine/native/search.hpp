#pragma once

#include <cstdint>

#include "engine/engine.hpp"

namespace ctlpool::engine::native {

inline constexpr std::uint64_t default_runs = 1'000;

/// Runs a program that was compiled for this engine's shim Settings::runs times, on real threads
/// whose timing is disturbed. After a fault or a limit, that run's threads stay blocked for good.
Exploration explore(const Program& program, Observer& observer, const Settings& settings);

} // namespace ctlpool::engine::native
