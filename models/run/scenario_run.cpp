#include "run/scenario_run.hpp"

#include "check/monitor.hpp"
#include "run/execution.hpp"
#include "run/open_run.hpp"
#include "scenario/parser.hpp"
#include "support/origin.hpp"

namespace ctlpool::run {
namespace {

/// The executor and a user's extension, but not the plumbing that the checker or a Task adds.
bool is_under_test(std::string_view file) {
  return support::origin_in_model(file) == support::Origin::user &&
         support::executor_header(file) != "task.hpp";
}

scenario::Outcome outcome_of(const engine::Outcome& fates, const scenario::Scenario& scenario) {
  scenario::Outcome outcome;
  for (std::size_t task = 0; task < scenario.tasks.size(); ++task) {
    if (fates.at(task) != 0) outcome[scenario.tasks[task].name] = scenario::Fate{fates.at(task)};
  }
  return outcome;
}

} // namespace

Model::Model(const std::filesystem::path& module, std::string variant)
    : entry_(support::load_module(module, "ctlpool_model_main")), variant_(std::move(variant)) {}

engine::Program program_for(const scenario::Scenario& scenario, const Model& model) {
  return {.main = model.entry(),
          .argument = const_cast<scenario::Scenario*>(&scenario), // the driver only reads it
          .spurious_wakeups = scenario.faults.spurious_wakeup};
}

trace::Tracer tracer_for(EngineKind engine) {
  return {engine != EngineKind::native, is_under_test};
}

void complete(Result& result, const scenario::Scenario& scenario, const Model& model,
              const check::Monitor& monitor) {
  result.scenario = scenario.name;
  result.variant = model.variant();
  result.ctl_transitions = monitor.ctl_edges().all();
  for (std::string& note : monitor.unstated_refusals()) result.notes.push_back(std::move(note));
}

Result check_scenario(const scenario::Scenario& scenario, const Model& model, EngineKind engine,
                      const engine::Settings& settings) {
  if (is_open(scenario)) return check_open_scenario(scenario, model, engine, settings);
  trace::Tracer tracer = tracer_for(engine);
  check::Monitor monitor(scenario, tracer);
  const Execution execution{program_for(scenario, model), monitor, tracer};
  Result result = execution.check(
      engine, settings, [&](const engine::Outcome& fates) { return outcome_of(fates, scenario); });
  complete(result, scenario, model, monitor);
  return result;
}

Job job_for(scenario::Scenario scenario, std::string file, const Model& model, EngineKind engine) {
  Job job{.name = scenario.name,
          .file = std::move(file),
          .variant = model.variant(),
          .engine = engine,
          .search = {},
          .expect = scenario.expect,
          .content = to_toml(scenario)};
  job.search = [scenario = std::move(scenario), model, engine](const engine::Settings& settings) {
    return check_scenario(scenario, model, engine, settings);
  };
  return job;
}

Replay replay(const scenario::Scenario& scenario, const Model& model,
              const engine::Schedule& schedule) {
  trace::Tracer tracer = tracer_for(EngineKind::cached);
  check::Monitor monitor(scenario, tracer);
  return Execution{program_for(scenario, model), monitor, tracer}.replay(schedule);
}

} // namespace ctlpool::run
