#include "races/claims.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "run/scenario_run.hpp"
#include "scenario/parser.hpp"

namespace ctlpool::races {
namespace {

namespace fs = std::filesystem;

/// Both forms are one build, since compiling takes far longer than checking.
std::vector<Claim> claims_of_program(const Race& race) {
  const program::Spec faulty{.folder = race.folder, .sources = {race.program().filename()}};
  program::Spec corrected = faulty;
  corrected.arguments = {"corrected"};
  return {{race.name, {}, faulty, race.program(), race.property},
          {race.name + " (corrected)", {}, corrected, race.program(), std::nullopt}};
}

fs::path build_for(const Claim& claim, engine::EngineKind engine, const support::Layout& layout) {
  if (const auto* const scenario = std::get_if<scenario::Scenario>(&claim.subject)) {
    const builder::Recipe recipe = model_recipe(claim.variant, engine, layout);
    return compile(is_extended(*scenario) ? extended(recipe) : recipe, layout);
  }
  if (engine != engine::EngineKind::cached)
    throw std::runtime_error(claim.name + " is a program, which only the cached engine checks");
  return build(std::get<program::Spec>(claim.subject), layout);
}

run::Job job_of(const Claim& claim, const fs::path& module, engine::EngineKind engine,
                const support::Layout& layout) {
  const auto* const scenario = std::get_if<scenario::Scenario>(&claim.subject);
  run::Job job = scenario != nullptr
                     ? run::job_for(*scenario, claim.file, {module, claim.variant.name}, engine)
                     : program::Built(std::get<program::Spec>(claim.subject), layout).job();
  job.name = claim.name;
  job.file = claim.file;
  if (scenario == nullptr) job.expect = {.violated = claim.broken};
  return job;
}

} // namespace

std::vector<Claim> claims_of(const Race& race, const support::Layout& layout) {
  if (race.is_program) return claims_of_program(race);
  scenario::Scenario scenario = scenario::load(race.scenario());
  const auto never = scenario.expect.value_or(scenario::Expectation{}).never;
  std::vector<Claim> claims;
  const auto add = [&](const builder::Variant& variant, std::optional<scenario::Property> broken) {
    scenario.name = race.name + (variant.name == race.name ? "" : " (" + variant.name + ")");
    scenario.expect = {.violated = broken, .never = never};
    claims.push_back({scenario.name, variant, scenario, race.scenario(), broken});
  };
  add(race.changed, race.property);
  add(race.corrected, std::nullopt);
  if (race.in_jdk) {
    builder::Variant jdk = builder::find_variant("jdk", layout);
    jdk.extension = race.changed.extension;
    add(jdk, race.property);
  }
  return claims;
}

std::vector<run::Job> jobs_for(std::span<const Claim> claims, engine::EngineKind engine,
                               std::size_t cores, const support::Layout& layout) {
  std::vector<fs::path> modules(claims.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < claims.size(); index = next++)
      modules[index] = build_for(claims[index], engine, layout);
  };
  std::vector<std::future<void>> builders;
  while (builders.size() < std::min(cores, claims.size()))
    builders.push_back(std::async(std::launch::async, work));
  for (std::future<void>& builder : builders) builder.get();

  std::vector<run::Job> jobs;
  for (std::size_t index = 0; index < claims.size(); ++index)
    jobs.push_back(job_of(claims[index], modules[index], engine, layout));
  return jobs;
}

} // namespace ctlpool::races
