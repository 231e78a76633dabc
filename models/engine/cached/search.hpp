#pragma once

#include <cstddef>
#include <cstdint>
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

/// Runs one schedule, traced, in this process. A livelock is not a fault of any one schedule.
Replay replay(const Program& program, Observer& observer, const Schedule& schedule);

enum class Identity : std::uint8_t {
  renamed,      // as explore() tells states apart
  by_address,   // without renaming
  with_history, // also by all that each thread has ever read, which does not rest on the pass
};

struct PathCount {
  std::uint64_t paths = 0; // modulo 2^64
  std::uint64_t states = 0;
};

/// Counts the complete schedules of a program that has no cycle and no fault. If states that are
/// taken for the same really have the same future, the count is the same under every Identity.
PathCount count_paths(const Program& program, Observer& observer, Identity identity);

} // namespace ctlpool::engine::cached
