#pragma once

#include <optional>
#include <span>
#include <string>

#include "engine/cached/cached.hpp"
#include "run/scenario_run.hpp"

namespace ctlpool::generated {

using Schedule = engine::cached::WalkPlan;

/// Runs the scenario once under each schedule, and returns the first fault's message. Throws
/// std::runtime_error if a run meets a limit of the engine.
std::optional<std::string> walk(const scenario::Scenario& scenario, const run::Model& model,
                                std::span<const Schedule> schedules);

} // namespace ctlpool::generated
