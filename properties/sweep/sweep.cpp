#include "properties/sweep/sweep.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "properties/sweep/journal.hpp"
#include "properties/sweep/progress.hpp"
#include "report/sweep_text.hpp"
#include "support/digest.hpp"
#include "support/numbers.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::sweep {
namespace {

namespace fs = std::filesystem;

constexpr double seconds_between_log_lines = 30;

/// Those on which the result of a batch of a given name depends.
std::string options_that_matter(const Plan& plan) {
  const Scope& scope = plan.scope;
  const engine::Settings& search = plan.settings.search;
  return fmt::format("{} {} {} {} {} {} {} {}", scope.tasks, scope.clients, scope.workers,
                     scope.actions.to_string(), name_of(plan.model.engine),
                     search.bound.value_or(-1), search.runs.value_or(0), search.seed);
}

fs::path journal_file(const Plan& plan, const support::Layout& layout,
                      const std::string& identity) {
  if (!plan.journal_file.empty()) return plan.journal_file;
  layout.create_cache();
  return layout.cache / fmt::format("sweep-{}-{}-{}-{}.journal", identity, plan.scope.size,
                                    plan.settings.shard.index, plan.settings.shard.count);
}

run::Job job_for(const Batch& batch, const Plan& plan, const run::Model& model,
                 const run::Result* earlier) {
  const auto search = [&plan, &batch, &model, earlier](engine::Settings settings) {
    settings.time_limit_seconds = plan.settings.search.time_limit_seconds;
    return earlier != nullptr ? *earlier : batch.check(model, plan.model.engine, settings);
  };
  return {.name = batch.name(),
          .file = {},
          .variant = model.variant(),
          .engine = plan.model.engine,
          .search = search,
          .content = options_that_matter(plan)};
}

/// False if some scenario is incomplete.
bool check_rest(std::span<const Batch> batches, const Plan& plan, const run::Model& model,
                Journal& journal, const std::function<void(run::Record)>& deliver,
                const std::function<void(std::string_view)>& tell) {
  run::BatchSettings settings = plan.settings;
  std::vector<run::Job> jobs;
  Progress progress(std::min(settings.search.jobs, support::usable_cores()));
  std::uint64_t resumed = 0;
  for (const Batch& batch : batches) {
    const run::Result* const earlier = journal.find(batch.name());
    jobs.push_back(job_for(batch, plan, model, earlier));
    if (settings.shard.owner_of(jobs.size()) != settings.shard.index) continue;
    progress.expect(batch.level->size(), batch.count);
    if (earlier != nullptr) resumed += batch.count;
  }
  if (resumed > 0) tell(fmt::format("resuming: {} scenarios are done", support::grouped(resumed)));

  if (auto& limit = settings.search.time_limit_seconds) *limit *= Batch::capacity;
  settings.status = [&] { return progress.text(); };
  support::Stopwatch since_log_line;
  bool is_finished = true;
  run_batch(jobs, settings, [&](run::Record record) {
    run::Result& result = record.result;
    const std::string& limit = record.stop_request.empty() ? result.limit : record.stop_request;
    if (!result.sweep) result.sweep = batches[record.shard.position - 1].lost_to(limit);
    if (result.sweep->incomplete == 0) journal.add(record);
    else is_finished = false;
    progress.finish(*result.sweep, result.seconds);
    if (isatty(STDERR_FILENO) == 0 && since_log_line.seconds() > seconds_between_log_lines) {
      tell(progress.text());
      since_log_line = {};
    }
    deliver(std::move(record));
  });
  return is_finished;
}

} // namespace

void check_all(std::span<const Batch> batches, const Plan& plan,
               const std::function<void(run::Record)>& deliver,
               const std::function<void(std::string_view)>& tell) {
  const support::Layout layout = support::Layout::of_this_program();
  const builder::Variant variant = plan.model.variant(layout);
  const fs::path module = builder::build_model(variant, plan.model.engine, layout);
  const std::string identity = support::Digest()
                                   .add_file("/proc/self/exe")
                                   .add_file(module)
                                   .add(options_that_matter(plan))
                                   .hex();
  const fs::path file = journal_file(plan, layout, identity);
  Journal journal(file, identity);
  if (!check_rest(batches, plan, {module, variant.name}, journal, deliver, tell))
    tell("the same command will go on from here");
  else if (plan.journal_file.empty()) fs::remove(file);
}

void save_causes(std::span<const run::Record> records, const fs::path& folder) {
  for (const run::Cause& cause : report::causes_in(records)) {
    if (cause.text.empty()) continue;
    support::write_atomically(folder / (cause.first + ".toml"),
                              fmt::format("# {}\n{}", cause.description, cause.text));
  }
}

} // namespace ctlpool::sweep
