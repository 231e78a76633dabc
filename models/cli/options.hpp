#pragma once

#include "cli/command.hpp"
#include "run/batch.hpp"
#include "run/model_choice.hpp"

// Groups of options that several commands take.
namespace ctlpool::cli {

/// --variant, --patch, --extension and --engine.
void declare_model_options(Syntax& syntax, run::ModelChoice& model);

/// --bound, --runs, --seed, --time-limit, --memory-limit, --jobs and --shard.
void declare_search_options(Syntax& syntax, run::BatchSettings& settings);

using run::job_for;

} // namespace ctlpool::cli
