#pragma once

#include "cli/command.hpp"
#include "run/batch.hpp"
#include "run/model_choice.hpp"
#include "support/input.hpp"

// Groups of options that several commands take.
namespace ctlpool::cli {

/// Throws std::runtime_error, which suggests the nearest of the values.
std::size_t index_of(const std::string& word, support::Words values,
                     std::string_view kind = "value");

/// --variant, --patch, --extension and --engine.
void declare_model_options(Syntax& syntax, run::ModelChoice& model);

/// --bound, --memory-model, --history, --runs, --seed, --time-limit, --memory-limit, --jobs and
/// --shard.
void declare_search_options(Syntax& syntax, run::BatchSettings& settings);

using run::job_for;

} // namespace ctlpool::cli
