#pragma once

#include <filesystem>
#include <string>

#include "run/job.hpp"
#include "support/modules.hpp"
#include "trace/tracer.hpp"

namespace ctlpool::check {
class Monitor;
} // namespace ctlpool::check

namespace ctlpool::run {

/// The scenario interpreter and one variant of the executor, compiled for one family of engines.
class Model {
public:
  /// Loads the shared object, for the life of the process. Throws std::runtime_error if it cannot.
  Model(const std::filesystem::path& module, std::string variant);

  using Entry = support::EntryPoint;
  [[nodiscard]] Entry entry() const { return entry_; }
  [[nodiscard]] const std::string& variant() const { return variant_; }

private:
  Entry entry_;
  std::string variant_;
};

/// Checks one scenario in this process. The model must have been compiled for `engine`.
Result check_scenario(const scenario::Scenario& scenario, const Model& model, EngineKind engine,
                      const engine::Settings& settings);

/// The job keeps its own copies of the scenario and the model.
Job job_for(scenario::Scenario scenario, std::string file, const Model& model, EngineKind engine);

/// Follows one schedule in this process. The model must have been compiled for the cached engine.
Replay replay(const scenario::Scenario& scenario, const Model& model,
              const engine::Schedule& schedule);

// The parts of check_scenario(), for those who drive an engine themselves.
engine::Program program_for(const scenario::Scenario& scenario, const Model& model);
trace::Tracer tracer_for(EngineKind engine);

/// Adds the names of what was checked, and what the monitor has gathered over the search.
void complete(Result& result, const scenario::Scenario& scenario, const Model& model,
              const check::Monitor& monitor);

} // namespace ctlpool::run
