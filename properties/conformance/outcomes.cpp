#include "properties/conformance/outcomes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "properties/conformance/results.hpp"
#include "run/batch.hpp"
#include "run/model_choice.hpp"
#include "scenario/parser.hpp"
#include "support/folders.hpp"

namespace ctlpool::conformance {
namespace {

namespace fs = std::filesystem;

std::vector<run::Result> check_all(const std::vector<scenario::Scenario>& scenarios,
                                   const std::string& variant) {
  const run::ModelChoice choice{.variant_name = variant};
  const run::Model model = choice.load();
  std::vector<run::Job> jobs;
  for (const scenario::Scenario& scenario : scenarios)
    jobs.push_back(run::job_for(scenario, "", model, choice.engine));
  std::vector<run::Result> results;
  run::run_batch(jobs, {}, [&](run::Record record) { results.push_back(record.result); });
  for (const run::Result& result : results) {
    if (result.verdict == run::Verdict::incomplete)
      throw Unfinished(
          fmt::format("the search of {} was ended by {}", result.scenario, result.limit));
  }
  return results;
}

} // namespace

std::vector<scenario::Scenario> read_scenarios(Names paths) {
  if (paths.empty()) {
    const fs::path models = support::Layout::of_this_program().source() / "models";
    for (const char* folder : {"races", "suite"}) {
      if (fs::exists(models / folder)) paths.push_back(models / folder);
    }
  }
  std::vector<scenario::Scenario> scenarios;
  std::set<std::string> texts;
  for (const fs::path path : support::expand_folders(paths, "scenario", {".toml"})) {
    if (path.filename() == "race.toml") continue; // a race's description
    scenario::Scenario scenario = scenario::load(path);
    if (const std::optional<std::string> lack = beyond_the_protocol(scenario)) {
      if (std::ranges::count(paths, path.native()) == 0) continue; // it came with a folder
      throw support::InputError({path.native()}, "the port protocol has no " + *lack);
    }
    scenario.expect.reset();
    if (scenario.name == "scenario") scenario.name = fs::absolute(path).parent_path().filename();
    if (texts.insert(to_toml(scenario)).second) scenarios.push_back(std::move(scenario));
  }
  return scenarios;
}

Outcomes find_outcomes(const std::vector<scenario::Scenario>& scenarios, bool as_jdk) {
  const std::vector<run::Result> reference = check_all(scenarios, "reference");
  const std::vector<run::Result> jdk = as_jdk ? check_all(scenarios, "jdk") : reference;
  Outcomes found;
  for (std::size_t index = 0; index < scenarios.size(); ++index) {
    if (reference[index].verdict != run::Verdict::verified) {
      found.left_out.push_back(scenarios[index].name);
      continue;
    }
    const bool jdk_fails = jdk[index].verdict != run::Verdict::verified;
    const auto& outcomes = (jdk_fails ? reference : jdk)[index].outcomes;
    found.races.push_back({scenarios[index], {outcomes.begin(), outcomes.end()}, jdk_fails});
  }
  return found;
}

} // namespace ctlpool::conformance
