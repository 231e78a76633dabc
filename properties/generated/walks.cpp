#include "properties/generated/walks.hpp"

#include <stdexcept>

#include "check/monitor.hpp"

namespace ctlpool::generated {

std::optional<std::string> walk(const scenario::Scenario& scenario, const run::Model& model,
                                std::span<const Schedule> schedules) {
  trace::Tracer tracer = run::tracer_for(run::EngineKind::cached);
  check::Monitor monitor(scenario, tracer);
  // Every thread gets its turns, and a scenario's run takes some hundreds of steps.
  constexpr std::size_t steps_of_a_livelock = 20'000;
  const engine::Exploration found = engine::cached::walk(run::program_for(scenario, model), monitor,
                                                         schedules, steps_of_a_livelock);
  if (found.limit) throw std::runtime_error("a run was stopped by " + found.limit->phrase);
  return found.fault ? std::optional(found.fault->message) : std::nullopt;
}

} // namespace ctlpool::generated
