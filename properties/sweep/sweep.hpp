#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "properties/sweep/batches.hpp"
#include "run/batch.hpp"
#include "run/model_choice.hpp"

namespace ctlpool::sweep {

struct Plan {
  Scope scope;
  run::ModelChoice model;
  run::BatchSettings settings; // its limits hold for each scenario
  std::string journal_file;    // if empty, one in the cache that goes when the sweep is finished
};

/// Delivers a record for each batch of this shard, from the journal where that has one. `tell`
/// gets lines about progress.
void check_all(std::span<const Batch> batches, const Plan& plan,
               const std::function<void(run::Record)>& deliver,
               const std::function<void(std::string_view)>& tell);

/// Writes the first scenario of each cause into the folder.
void save_causes(std::span<const run::Record> records, const std::filesystem::path& folder);

} // namespace ctlpool::sweep
