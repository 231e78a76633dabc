#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/options.hpp"
#include "cli/program_options.hpp"
#include "cli/reporter.hpp"
#include "cli/schedule_saver.hpp"
#include "run/json.hpp"
#include "scenario/parser.hpp"
#include "support/folders.hpp"

namespace ctlpool::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_errors_shown = 20;

struct ScenarioFile {
  std::string path;
  scenario::Scenario scenario;
};

/// Files of one name in several folders go by their paths.
void tell_apart(std::vector<ScenarioFile>& files) {
  std::map<std::string, int> uses;
  for (const ScenarioFile& file : files) ++uses[file.scenario.name];
  for (ScenarioFile& file : files) {
    if (uses[file.scenario.name] > 1) file.scenario.name = fs::path(file.path).replace_extension();
  }
}

class Check final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.arguments("PATH", /*required=*/true, paths_,
                     "Scenario files or folders of them; or the C and C++ files of one program, "
                     "with compiler flags after --");
    declare_model_options(syntax, model_);
    program_.declare(syntax);
    syntax.option(
        "--filter", "GLOBS", [this](const std::string& globs) { filter_ = globs; },
        "For a file of tests: which to check, as in 'Queue.*,Pool.*,-*.slow'");
    declare_search_options(syntax, settings_);
    reporter_.declare(syntax);
    saver_.declare(syntax);
  }

  int run() override {
    program_.compile_on(settings_.search.jobs);
    saver_.prepare(model_);
    const std::vector<run::Job> jobs =
        program_.applies_to(paths_, model_) ? program_jobs() : scenario_jobs();
    if (!jobs.empty() && settings_.shard.index > jobs.size())
      complain("this shard has no scenario to check");
    run::run_batch(jobs, settings_,
                   [this](run::Record record) { reporter_.add(std::move(record)); });
    return saver_.finish(reporter_);
  }

private:
  std::vector<std::string> paths_;
  run::ModelChoice model_;
  ProgramOptions program_;
  std::optional<std::string> filter_;
  run::BatchSettings settings_;
  Reporter reporter_;
  ScheduleSaver saver_;

  /// Reads them all before any search, so that a slip in the last costs no time.
  [[nodiscard]] std::vector<ScenarioFile> read_scenarios() const {
    std::vector<ScenarioFile> files;
    std::set<std::string> seen;
    std::size_t errors = 0;
    for (const std::string& path : support::expand_folders(paths_, "scenario", {".toml"})) {
      if (!seen.insert(fs::path(path).lexically_normal()).second) continue;
      try {
        files.push_back({path, scenario::load(path)});
      } catch (const support::InputError& error) {
        if (++errors <= most_errors_shown) reporter_.refuse(error);
      }
    }
    if (errors > 0)
      throw std::runtime_error(
          fmt::format("nothing was checked: {} of {} files cannot be used", errors, seen.size()));
    tell_apart(files);
    return files;
  }

  [[nodiscard]] std::vector<run::Job> program_jobs() {
    return reporter_.prepare([this] { return jobs_for(program_.build(paths_, model_)); });
  }

  [[nodiscard]] std::vector<run::Job> jobs_for(const program::Built& built) const {
    const std::vector<program::TestCase> tests = built.list_tests(settings_.search);
    if (tests.empty()) {
      refuse_a_filter();
      return {built.job()};
    }
    const program::Selection selection = program::select(tests, filter_.value_or(""));
    for (const std::string& name : selection.disabled)
      complain(run::printable(name) + " is disabled, and is not checked");
    std::vector<run::Job> jobs;
    for (const std::string& name : selection.names) jobs.push_back(built.with_test(name).job());
    return jobs;
  }

  void refuse_a_filter() const {
    if (filter_)
      throw std::runtime_error(
          "--filter is for tests of GoogleTest, Catch2, doctest or CppUnit, and none was found");
  }

  [[nodiscard]] std::vector<run::Job> scenario_jobs() {
    refuse_a_filter();
    std::vector<ScenarioFile> files = read_scenarios();
    return reporter_.prepare([&] { return jobs_for(std::move(files)); });
  }

  [[nodiscard]] std::vector<run::Job> jobs_for(std::vector<ScenarioFile> files) const {
    std::vector<scenario::Scenario> scenarios;
    for (ScenarioFile& file : files) scenarios.push_back(std::move(file.scenario));
    const std::vector<run::Model> models = model_.load_for(scenarios);
    std::vector<run::Job> jobs;
    for (std::size_t index = 0; index < files.size(); ++index)
      jobs.push_back(job_for(scenarios[index], files[index].path, models[index], model_.engine));
    return jobs;
  }
};

const bool registered =
    add_command<Check>("check", "Check scenarios, or a C++ program, over their schedules");

} // namespace
} // namespace ctlpool::cli
