#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "scenario/scenario.hpp"

// Scenarios are grown and shrunk one step at a time. They have at most one gate.
namespace ctlpool::sweep {

using scenario::Action;
using scenario::Scenario;
using scenario::Script;
using scenario::Step;

/// Before step `index` of a script. Scripts are numbered clients first, then tasks.
struct Position {
  std::size_t script = 0;
  std::size_t index = 0;
};

std::size_t script_count(const Scenario& scenario);
const Script& script_at(const Scenario& scenario, std::size_t script);
Script& script_at(Scenario& scenario, std::size_t script);

/// Where each step stands.
std::vector<Position> positions_in(const Scenario& scenario);
Step step_at(const Scenario& scenario, Position position);
int count_of(const Scenario& scenario, Action action);

/// The steps with this action that make sense at `position`, naming sizes up to `largest_size`.
std::vector<Step> steps_that_fit(const Scenario& scenario, Position position, Action action,
                                 int largest_size);

/// Takes one of steps_that_fit(). A hand-over brings its new tasks with it.
Scenario with_step(Scenario scenario, Position position, Step step);

/// A hand-over takes its task with it, and every step that names that task. The result is tidy.
Scenario without_step(Scenario scenario, Position position);

/// Drops empty clients and whatever is left of tasks that nobody hands over. Names the clients A,
/// B... and the tasks a, b... in the order in which the parser would number them.
Scenario tidied(const Scenario& scenario);

/// The scripts as a text that is the same for two tidy scenarios if, and only if, they differ in
/// no more than the names and order of their clients and tasks. They must have only basic steps.
std::string shape_of(const Scenario& scenario);

/// The tidy scenario with that shape.
Scenario scenario_of(const std::string& shape);

} // namespace ctlpool::sweep
