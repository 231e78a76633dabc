#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "engine/engine.hpp"

// The cached engine. Its programs must have been compiled with the pass.
namespace ctlpool::engine::cached {

/// Covers every schedule, or with Settings::bound those with at most that many preemptions.
Exploration explore(const Program& program, Observer& observer, const Settings& settings);

struct Replay {
  std::optional<Fault> fault{};
  std::size_t moves_made = 0;
  std::string misfit{}; // why move number `moves_made` (from 0) cannot be made; empty if all were
};

/// Runs one schedule, traced, in this process. If it ends in no fault, a search from its last
/// state finds out whether that is a livelock.
Replay replay(const Program& program, Observer& observer, const Schedule& schedule);

} // namespace ctlpool::engine::cached
