// Usage: coverage PLUGIN EXCEPTIONS SUITE
// Searches every schedule of the suite and of the programs in programs/, on models with probes, and
// fails if a line or branch of the executor is neither reached nor among the exceptions.

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include <future>
#include <span>
#include <sstream>

#include "builder/variant.hpp"
#include "cli/command.hpp"
#include "coverage/gaps.hpp"
#include "coverage/probes.hpp"
#include "report/table.hpp"
#include "run/batch.hpp"
#include "run/scenario_run.hpp"
#include "scenario/parser.hpp"
#include "support/folders.hpp"

namespace ctlpool::coverage {
namespace {

namespace fs = std::filesystem;

constexpr run::EngineKind engine = run::EngineKind::cached;

/// A model whose flags are shared with the processes that search it.
class ProbedModel {
public:
  explicit ProbedModel(const fs::path& module)
      : model_(module, "reference"), library_(dlopen(module.c_str(), RTLD_NOW | RTLD_NOLOAD)),
        flags_(symbol<char>(flags_symbol)) {
    std::istringstream table(symbol<const char>(probes_symbol));
    for (Site site; table >> site.file >> site.line >> site.column >> site.rank >> site.kind;) {
      if (site.is_line()) site.column = 0;
      sites_.push_back(site);
    }
    if (mmap(flags_, sites_.size(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED,
             -1, 0) == MAP_FAILED)
      support::throw_errno("share the flags");
  }

  template <class T> T* symbol(const char* name) const {
    void* const address = dlsym(library_, name);
    if (address == nullptr) throw std::runtime_error(fmt::format("the model has no {}", name));
    return static_cast<T*>(address);
  }

  [[nodiscard]] run::Job job(scenario::Scenario scenario) const {
    return run::job_for(std::move(scenario), "", model_, engine);
  }

  void add_to(Reached& reached) const {
    for (std::size_t index = 0; index < sites_.size(); ++index)
      reached[sites_[index]] |= flags_[index] != 0;
  }

private:
  run::Model model_;
  void* library_;
  char* flags_;
  std::vector<Site> sites_;
};

fs::path build_with_probes(const std::string& source, const fs::path& plugin,
                           const support::Layout& layout, bool is_extended) {
  builder::Recipe recipe = builder::model_recipe({}, engine, layout);
  if (is_extended) recipe = extended(recipe);
  recipe.name = source + " with probes";
  recipe.units.at(0).source = source;
  recipe.units.at(0).flags.push_back("-fpass-plugin=" + plugin.string());
  recipe.other_inputs.push_back(plugin);
  return builder::compile(recipe, layout);
}

/// Coverage counts only if every search ends as its scenario expects.
bool all_pass(std::span<const run::Job> jobs) {
  bool passed = true;
  run::run_batch(jobs, {}, [&](const run::Record& record) {
    if (record.status == run::Status::passed) return;
    passed = false;
    cli::print(report::table_row(record) + report::details(record));
  });
  return passed;
}

int measure(const fs::path& plugin, const fs::path& exceptions, const std::string& suite) {
  const support::Layout layout = support::Layout::of_this_program();
  auto programs_module = std::async(std::launch::async, build_with_probes,
                                    "models/coverage/programs/model.cpp", plugin, layout, false);
  const std::string driver = "models/check/modules/cached.cpp";
  const ProbedModel scenarios(build_with_probes(driver, plugin, layout, false));
  const ProbedModel extended(build_with_probes(driver, plugin, layout, true));
  const ProbedModel programs(programs_module.get());

  std::vector<run::Job> jobs;
  for (const std::string& file : support::expand_folders({suite}, "scenario", {".toml"})) {
    const scenario::Scenario scenario = scenario::load(file);
    jobs.push_back((is_extended(scenario) ? extended : scenarios).job(scenario));
  }
  const std::size_t scenario_count = jobs.size();
  for (const auto* name = programs.symbol<const char*>("ctlpool_program_names"); *name != nullptr;
       ++name)
    jobs.push_back(programs.job({.name = *name, .faults = {.spurious_wakeup = 1}}));
  const bool passed = all_pass(jobs);

  Reached reached;
  scenarios.add_to(reached);
  extended.add_to(reached);
  programs.add_to(reached);
  const Audit result = audit(std::move(reached), layout.source() / "executor/include", exceptions);
  cli::print(result.table);
  for (const std::string& complaint : result.complaints) cli::print(complaint + "\n");
  cli::print(fmt::format("{} scenarios and {} programs; {} complaints\n", scenario_count,
                         jobs.size() - scenario_count, result.complaints.size()));
  return passed && result.complaints.empty() ? run::exit_passed : run::exit_failed;
}

} // namespace
} // namespace ctlpool::coverage

int main(int count, char** words) try {
  const std::span arguments(words, static_cast<std::size_t>(count));
  if (count != 4) throw std::runtime_error("usage: coverage PLUGIN EXCEPTIONS SUITE");
  return ctlpool::coverage::measure(std::filesystem::absolute(arguments[1]), arguments[2],
                                    arguments[3]);
} catch (const std::exception& error) {
  ctlpool::cli::complain(error.what());
  return ctlpool::run::exit_bad_input;
}
