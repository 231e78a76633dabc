#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <sstream>

#include "cli/options.hpp"
#include "cli/reporter.hpp"
#include "properties/sweep/batches.hpp"
#include "properties/sweep/journal.hpp"
#include "properties/sweep/progress.hpp"
#include "report/sweep_text.hpp"
#include "support/digest.hpp"
#include "support/numbers.hpp"

namespace ctlpool::sweep {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds time_between_log_lines{30};

decltype(Scope::actions) actions_in(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  decltype(Scope::actions) actions;
  for (std::string word; words >> word;) {
    const auto action = support::find_keyword(word, scenario::action_names);
    if (!action)
      throw std::runtime_error(support::describe_unknown("step", word, scenario::action_names));
    actions.set(*action);
  }
  return actions;
}

class Sweep final : public cli::Command {
public:
  void declare(cli::Syntax& syntax) override {
    syntax.option("--size", "N", cli::store_number(scope_.size, 1, largest_size),
                  "Go up to this size (default 4); each size has about ten times the scenarios");
    syntax.option("--tasks", "N", cli::store_number(scope_.tasks, 0, largest_size),
                  "Only scenarios with at most N tasks");
    syntax.option("--clients", "N", cli::store_number(scope_.clients, 1, largest_size),
                  "Only those with at most N clients");
    syntax.option("--workers", "N", cli::store_number(scope_.workers, 1, largest_size),
                  "Only those whose core and max stay at or below N");
    syntax.option(
        "--steps", "LIST", [this](const std::string& list) { scope_.actions = actions_in(list); },
        "Only those made of these steps, as in execute,shutdown");
    syntax.flag("--count", only_counts_, "Count the scenarios, and check none");
    syntax.option("--save", "FOLDER", cli::store_text(save_folder_),
                  "Write the first scenario of each cause there");
    syntax.option("--journal", "FILE", cli::store_text(journal_file_),
                  "Keep finished work there, and skip it (default: in the cache, until the end)");
    model_.declare(syntax);
    declare_search_options(syntax, settings_);
    reporter_.declare(syntax);
  }

  int run() override {
    const std::vector<Level> levels = levels_of(scope_);
    const std::vector<Batch> batches = batches_of(levels);
    if (batches.empty()) throw std::runtime_error("these options leave no scenario");
    if (only_counts_) return print_counts(levels);
    if (settings_.shard.index > batches.size())
      cli::complain("this shard has no scenario to check");
    if (!save_folder_.empty()) fs::create_directories(save_folder_);

    const support::Layout layout = support::Layout::of_this_program();
    const builder::Variant variant = model_.variant(layout);
    const fs::path module = builder::build_model(variant, model_.engine, layout);
    const std::string identity = support::Digest()
                                     .add_file("/proc/self/exe")
                                     .add_file(module)
                                     .add(options_that_matter())
                                     .hex();
    const fs::path file =
        journal_file_.empty() ? own_journal(layout, identity) : fs::path(journal_file_);
    Journal journal(file, identity);
    check_all(batches, {module, variant.name}, journal);
    if (is_unfinished_) cli::complain("the same command will go on from here");
    else if (journal_file_.empty()) fs::remove(file);
    const int exit_code = reporter_.finish();
    if (!save_folder_.empty()) save_causes();
    return exit_code;
  }

private:
  Scope scope_;
  bool only_counts_ = false;
  std::string save_folder_;
  std::string journal_file_;
  cli::ModelOptions model_;
  run::BatchSettings settings_;
  cli::Reporter reporter_;
  bool is_unfinished_ = false;

  static int print_counts(const std::vector<Level>& levels) {
    constexpr std::string_view columns = "{:>4} {:>11} {:>11}\n";
    cli::print(fmt::format(columns, "size", "scenarios", "set aside"));
    for (const Level& level : levels)
      cli::print(fmt::format(columns, level.size(), support::grouped(level.count()),
                             support::grouped(level.set_aside())));
    return run::exit_passed;
  }

  /// Those on which the result of a batch of a given name depends.
  [[nodiscard]] std::string options_that_matter() const {
    const engine::Settings& search = settings_.search;
    return fmt::format("{} {} {} {} {} {} {} {}", scope_.tasks, scope_.clients, scope_.workers,
                       scope_.actions.to_string(), name_of(model_.engine),
                       search.bound.value_or(-1), search.runs.value_or(0), search.seed);
  }

  [[nodiscard]] fs::path own_journal(const support::Layout& layout,
                                     const std::string& identity) const {
    layout.create_cache();
    return layout.cache / fmt::format("sweep-{}-{}-{}-{}.journal", identity, scope_.size,
                                      settings_.shard.index, settings_.shard.count);
  }

  [[nodiscard]] run::Job job_for(const Batch& batch, const run::Model& model,
                                 const run::Result* earlier) const {
    const auto search = [this, &batch, &model, earlier](engine::Settings settings) {
      settings.time_limit_seconds = settings_.search.time_limit_seconds;
      return earlier != nullptr ? *earlier : batch.check(model, model_.engine, settings);
    };
    return {.name = batch.name(),
            .file = {},
            .variant = model.variant(),
            .engine = model_.engine,
            .search = search,
            .content = options_that_matter()};
  }

  void check_all(const std::vector<Batch>& batches, const run::Model& model, Journal& journal) {
    std::vector<run::Job> jobs;
    Progress progress(std::min(settings_.search.jobs, support::usable_cores()));
    std::uint64_t resumed = 0;
    for (const Batch& batch : batches) {
      const run::Result* const earlier = journal.find(batch.name());
      jobs.push_back(job_for(batch, model, earlier));
      if (settings_.shard.owner_of(jobs.size()) != settings_.shard.index) continue;
      progress.expect(batch.level->size(), batch.count);
      if (earlier != nullptr) resumed += batch.count;
    }
    if (resumed > 0)
      cli::complain(fmt::format("resuming: {} scenarios are done", support::grouped(resumed)));

    run::BatchSettings settings = settings_;
    if (auto& limit = settings.search.time_limit_seconds) *limit *= Batch::capacity;
    settings.status = [&] { return progress.text(); };
    Clock::time_point last_logged = Clock::now();
    run_batch(jobs, settings, [&](run::Record record) {
      run::Result& result = record.result;
      if (!result.sweep) result.sweep = batches[record.shard.position - 1].lost_to(result.limit);
      if (result.sweep->incomplete == 0) journal.add(record);
      else is_unfinished_ = true;
      progress.finish(*result.sweep, result.seconds);
      if (isatty(STDERR_FILENO) == 0 && Clock::now() - last_logged > time_between_log_lines) {
        cli::complain(progress.text());
        last_logged = Clock::now();
      }
      reporter_.add(std::move(record));
    });
  }

  void save_causes() const {
    for (const run::Cause& cause : report::causes_in(reporter_.records())) {
      if (cause.text.empty()) continue;
      support::write_atomically(fs::path(save_folder_) / (cause.first + ".toml"),
                                fmt::format("# {}\n{}", cause.description, cause.text));
    }
  }
};

const bool registered =
    cli::add_command<Sweep>("sweep", "Generate and check every scenario up to a size");

} // namespace
} // namespace ctlpool::sweep
