#pragma once

#include <cstdint>

#include "engine/engine.hpp"

namespace ctlpool::engine::relacy {

/// Which of Relacy's schedulers picks the next thread.
enum class Scheduler : std::uint8_t {
  full,   // every schedule
  bound,  // every schedule with at most Settings::bound preemptions
  random, // Settings::runs schedules, drawn from Settings::seed
};

inline constexpr int default_bound = 2;
inline constexpr std::uint64_t default_runs = 100'000;

/// Runs a program that was compiled for RelacyShim, from the start, once for each schedule.
Exploration explore(Scheduler scheduler, const Program& program, Observer& observer,
                    const Settings& settings);

} // namespace ctlpool::engine::relacy
