#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "engine/engine.hpp"

// The cached engine's only door, apart from abi/ for the code that it runs. Its programs must have
// been compiled with the pass.
namespace ctlpool::engine::cached {

/// Covers every schedule, or with Settings::bound those with at most that many preemptions.
Exploration explore(const Program& program, Observer& observer, const Settings& settings);

struct Replay {
  std::optional<Fault> fault{};
  std::size_t moves_made = 0;
  std::string misfit{}; // why move number `moves_made` (from 0) cannot be made; empty if all were
  std::vector<Move> possible{}; // what could be done instead, or after the last
};

/// Runs one schedule, traced, in this process. If it ends in no fault, a search from its last
/// state finds out whether that is a livelock.
Replay replay(const Program& program, Observer& observer, const Schedule& schedule);

/// A schedule that fits any program. The thread with the highest priority runs, and now and then
/// it falls to the lowest, so that it stays out of the way for long, as most races need.
struct WalkPlan {
  std::uint32_t seed = 0;     // decides the priorities, the moments and the choices
  std::uint32_t patience = 1; // the mean number of steps between two such falls
};

/// Runs the program once under each plan, up to the first fault or limit. A run of more than
/// `most_steps` counts as a livelock.
Exploration walk(const Program& program, Observer& observer, std::span<const WalkPlan> plans,
                 std::size_t most_steps);

/// What makes two states the same, for an audit.
enum class Identity : std::uint8_t {
  renamed,       // as for explore()
  with_outcomes, // also what has been recorded, which each of the following includes
  by_address,    // without renaming
  with_history,  // also all that each thread has ever read, which does not rest on the pass
  unmerged,      // every operation is a step, so there are more paths
};

struct Audit {
  std::uint64_t paths = 0; // modulo 2^64
  std::uint64_t states = 0;
  /// Found the plain way, with what has been recorded as part of the state. Empty for `renamed`.
  std::set<Outcome> outcomes{};
};

/// Counts the complete schedules of a program that has no cycle and no fault. If states that are
/// taken for the same really have the same future, a finer Identity gives the same count.
Audit audit(const Program& program, Observer& observer, Identity identity);

/// Whether the program's code is running, as opposed to the engine's or the observer's.
bool is_running_model_code();

} // namespace ctlpool::engine::cached
