#include "run/scenario_run.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

#include <dlfcn.h>

#include "check/monitor.hpp"
#include "engine/cached/cached.hpp"
#include "engine/native/search.hpp"
#include "engine/relacy/search.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::run {
namespace {

/// The executor and a user's extension, but not the plumbing that the checker or a Task adds.
bool is_under_test(std::string_view file) {
  if (file.starts_with("/usr/") || file.ends_with("ctlpool/task.hpp")) return false;
  return std::ranges::none_of(
      std::array{"models/check/", "models/engine/", "models/scenario/", "models/cli/",
                 "models/run/", "models/trace/", "sysdeps/"},
      [&](std::string_view folder) { return file.find(folder) != std::string_view::npos; });
}

engine::Exploration explore(EngineKind kind, const engine::Program& program,
                            check::Monitor& monitor, const engine::Settings& settings) {
  using engine::relacy::Scheduler;
  switch (kind) {
  case EngineKind::cached: return engine::cached::explore(program, monitor, settings);
  case EngineKind::relacy_full:
    return engine::relacy::explore(Scheduler::full, program, monitor, settings);
  case EngineKind::relacy_bound:
    return engine::relacy::explore(Scheduler::bound, program, monitor, settings);
  case EngineKind::relacy_random:
    return engine::relacy::explore(Scheduler::random, program, monitor, settings);
  case EngineKind::native: return engine::native::explore(program, monitor, settings);
  }
  throw std::logic_error("no such engine");
}

Property property_of(const engine::Fault& fault) {
  switch (fault.kind) {
  case engine::FaultKind::observed: return static_cast<Property>(fault.code);
  case engine::FaultKind::deadlock: return Property::no_deadlock;
  case engine::FaultKind::livelock: return Property::no_livelock;
  case engine::FaultKind::data_race: return Property::no_data_race;
  case engine::FaultKind::use_after_free: return Property::no_use_after_free;
  case engine::FaultKind::leak: return Property::no_leak;
  case engine::FaultKind::crash: return Property::no_crash;
  }
  throw std::logic_error("no such fault");
}

std::vector<scenario::Outcome> outcomes_of(const engine::Exploration& exploration,
                                           const scenario::Scenario& scenario) {
  std::vector<scenario::Outcome> outcomes;
  for (const engine::Outcome& fates : exploration.outcomes) {
    scenario::Outcome& outcome = outcomes.emplace_back();
    for (std::size_t task = 0; task < scenario.tasks.size(); ++task) {
      if (fates.at(task) != 0) outcome[scenario.tasks[task].name] = scenario::Fate{fates.at(task)};
    }
  }
  std::ranges::sort(outcomes);
  return outcomes;
}

} // namespace

Model::Entry load(const std::filesystem::path& module, const char* entry_name) {
  void* const library = dlopen(std::filesystem::absolute(module).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = library != nullptr ? dlsym(library, entry_name) : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror()); // NOLINT(concurrency-mt-unsafe)
  return reinterpret_cast<Model::Entry>(entry);
}

Verdict verdict_of(const engine::Exploration& exploration) {
  if (exploration.fault) return Verdict::violated;
  if (exploration.coverage == engine::Coverage::every_schedule) return Verdict::verified;
  return exploration.coverage == engine::Coverage::as_asked ? Verdict::bounded
                                                            : Verdict::incomplete;
}

Model::Model(const std::filesystem::path& module, std::string variant)
    : entry_(load(module, "ctlpool_model_main")), variant_(std::move(variant)) {}

engine::Program program_for(const scenario::Scenario& scenario, const Model& model) {
  return {.main = model.entry(),
          .argument = const_cast<scenario::Scenario*>(&scenario), // the driver only reads it
          .spurious_wakeups = scenario.faults.spurious_wakeup};
}

trace::Violation violation_of(const engine::Fault& fault, const trace::Tracer& tracer,
                              engine::Schedule schedule) {
  trace::Violation violation{
      .property = property_of(fault), .message = fault.message, .schedule = std::move(schedule)};
  tracer.explain(fault.parties, violation);
  return violation;
}

trace::Tracer tracer_for(EngineKind engine) {
  return {engine != EngineKind::native, is_under_test};
}

Result check_scenario(const scenario::Scenario& scenario, const Model& model, EngineKind engine,
                      const engine::Settings& settings) {
  const auto start = std::chrono::steady_clock::now();
  trace::Tracer tracer = tracer_for(engine);
  check::Monitor monitor(scenario, tracer);
  const engine::Exploration found =
      explore(engine, program_for(scenario, model), monitor, settings);
  Result result{.scenario = scenario.name,
                .variant = model.variant(),
                .engine = engine,
                .verdict = verdict_of(found),
                .states = found.states,
                .transitions = found.transitions,
                .outcomes = outcomes_of(found, scenario),
                .ctl_transitions = monitor.ctl_edges().all(),
                .limit = found.limit ? found.limit->phrase : "",
                .notes = found.notes};
  if (found.fault) result.violation = violation_of(*found.fault, tracer, found.schedule);
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

Replay replay(const scenario::Scenario& scenario, const Model& model,
              const engine::Schedule& schedule) {
  trace::Tracer tracer = tracer_for(EngineKind::cached);
  check::Monitor monitor(scenario, tracer);
  const engine::cached::Replay found =
      engine::cached::replay(program_for(scenario, model), monitor, schedule);
  Replay replay{.moves_made = found.moves_made, .misfit = found.misfit};
  if (found.fault) replay.violation = violation_of(*found.fault, tracer, schedule);
  else replay.trace = tracer.steps();
  return replay;
}

} // namespace ctlpool::run
