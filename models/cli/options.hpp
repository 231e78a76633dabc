#pragma once

#include <filesystem>
#include <string>

#include "builder/variant.hpp"
#include "cli/command.hpp"
#include "run/batch.hpp"
#include "run/scenario_run.hpp"

// Groups of options that several commands take.
namespace ctlpool::cli {

/// --variant, --patch, --extension and --engine.
struct ModelOptions {
  std::string variant_name = "reference";
  std::string patch{};
  std::string extension{};
  run::EngineKind engine = run::EngineKind::cached;

  void declare(Syntax& syntax);
  [[nodiscard]] builder::Variant variant(const support::Layout& layout) const;
  /// Compiles the model if the cache lacks it.
  [[nodiscard]] run::Model load() const;
};

/// --bound, --runs, --seed, --time-limit, --memory-limit, --jobs and --shard.
void declare_search_options(Syntax& syntax, run::BatchSettings& settings);

/// The job keeps its own copies of the scenario and the model.
run::Job job_for(scenario::Scenario scenario, std::string file, const run::Model& model,
                 run::EngineKind engine);

} // namespace ctlpool::cli
