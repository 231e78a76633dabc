#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "run/scenario_run.hpp"

namespace ctlpool::generated {

/// A schedule that fits any scenario. The thread with the highest priority runs, and now and then
/// it falls to the lowest, so that it stays out of the way for long, as most races need.
struct Schedule {
  std::uint32_t seed = 0;     // decides the priorities, the moments and the injected faults
  std::uint32_t patience = 1; // the mean number of steps between two such falls
};

/// Runs the scenario once under each schedule, and returns the first fault's message. Throws
/// std::runtime_error if a run meets a limit of the engine.
std::optional<std::string> walk(const scenario::Scenario& scenario, const run::Model& model,
                                std::span<const Schedule> schedules);

} // namespace ctlpool::generated
