#pragma once

#include <filesystem>
#include <string>

#include "builder/variant.hpp"
#include "check/run.hpp"
#include "cli/batch.hpp"
#include "cli/command.hpp"

// Groups of options that several commands take.
namespace ctlpool::cli {

/// --variant, --patch, --extension and --engine.
struct ModelOptions {
  std::string variant_name = "reference";
  std::string patch{};
  std::string extension{};
  check::EngineKind engine = check::EngineKind::cached;

  void declare(Syntax& syntax);
  [[nodiscard]] builder::Variant variant(const builder::Layout& layout) const;
  /// Compiles the model if the cache lacks it.
  [[nodiscard]] check::Model load() const;
};

/// --bound, --runs, --seed, --time-limit, --memory-limit, --jobs and --shard.
void declare_search_options(Syntax& syntax, BatchSettings& settings);

/// The job keeps its own copies of the scenario and the model.
Job job_for(scenario::Scenario scenario, std::string file, const check::Model& model,
            check::EngineKind engine);

} // namespace ctlpool::cli
