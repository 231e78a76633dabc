#pragma once

#include <optional>
#include <set>
#include <string>

#include "scenario/scenario.hpp"

// What of a scenario the port protocol can carry, and the results that its steps state.
namespace ctlpool::conformance {

/// What the scenario needs that the protocol lacks, in words.
std::optional<std::string> beyond_the_protocol(const scenario::Scenario& scenario);

/// As a port is told it, which is without the result.
std::string spell_for_port(scenario::Step step, const scenario::Scenario& scenario);

/// Holds all the events of a run that has ended against the stated results. An event names no
/// thread, so steps that are spelt alike may have each other's results.
std::optional<std::string> wrong_result(const scenario::Scenario& scenario,
                                        const std::multiset<std::string>& events);

} // namespace ctlpool::conformance
