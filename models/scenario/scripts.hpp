#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.hpp"
#include "support/input.hpp"

// The language of steps, apart from the TOML that carries it.
namespace ctlpool::scenario {

struct WrittenStep {
  std::string text;
  support::Place place;
};

struct WrittenScript {
  std::string name;
  support::Place place;
  std::vector<WrittenStep> steps{};
  bool is_open = false; // the steps are a menu
};

/// Fills in the scenario's clients, tasks and gates, given its pool and bounds. Throws InputError.
void link_scripts(const std::vector<WrittenScript>& clients,
                  const std::vector<WrittenScript>& tasks, Scenario& scenario);

/// Throws InputError if the scenario has no such task.
std::size_t require_task(const Scenario& scenario, std::string_view name, support::Place place);

} // namespace ctlpool::scenario
