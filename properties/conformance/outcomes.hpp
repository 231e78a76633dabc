#pragma once

#include <stdexcept>
#include <vector>

#include "properties/conformance/judge.hpp"

// Asks the checker what the scenarios of levels 2 and 3 can come to.
namespace ctlpool::conformance {

/// A search that a limit cut short gives no set of outcomes to compare with.
struct Unfinished : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Those in the files and folders, each once. No path stands for the suite and the catalogue.
std::vector<scenario::Scenario> read_scenarios(Names paths);

struct Outcomes {
  std::vector<Race> races;
  Names left_out; // the scenarios in which the reference itself breaks a property
};

/// Throws Unfinished.
Outcomes find_outcomes(const std::vector<scenario::Scenario>& scenarios, bool as_jdk);

} // namespace ctlpool::conformance
