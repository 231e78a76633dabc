#pragma once

#include "run/scenario_run.hpp"

namespace ctlpool::run {

/// check_scenario() for a scenario with an open client.
Result check_open_scenario(const scenario::Scenario& scenario, const Model& model,
                           EngineKind engine, const engine::Settings& settings);

} // namespace ctlpool::run
