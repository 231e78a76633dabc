#pragma once

#include <string>
#include <vector>

#include "scenario/input.hpp"
#include "scenario/scenario.hpp"

// The language of steps, apart from the TOML that carries it.
namespace ctlpool::scenario {

struct WrittenStep {
  std::string text;
  Place place;
};

struct WrittenScript {
  std::string name;
  Place place;
  std::vector<WrittenStep> steps{};
};

/// Fills in the scenario's clients, tasks and gates. Throws InputError.
void link_scripts(const std::vector<WrittenScript>& clients,
                  const std::vector<WrittenScript>& tasks, Scenario& scenario);

/// Throws InputError if the scenario has no such task.
std::size_t require_task(const Scenario& scenario, std::string_view name, Place place);

} // namespace ctlpool::scenario
