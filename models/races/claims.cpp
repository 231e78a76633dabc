#include "races/claims.hpp"

#include <algorithm>
#include <atomic>
#include <future>

#include "scenario/parser.hpp"

namespace ctlpool::races {

std::vector<Claim> claims_of(const Race& race, const support::Layout& layout) {
  const scenario::Scenario scenario = scenario::load(race.scenario());
  std::vector<Claim> claims;
  const auto add = [&](const builder::Variant& variant, std::optional<scenario::Property> broken) {
    Claim& claim = claims.emplace_back(variant, scenario, race.scenario());
    claim.scenario.name = race.name + (variant.name == race.name ? "" : " (" + variant.name + ")");
    claim.scenario.expect = {.violated = broken};
    if (scenario.expect) claim.scenario.expect->never = scenario.expect->never;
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

std::vector<std::filesystem::path> build_models(std::span<const Claim> claims,
                                                engine::EngineKind engine, std::size_t jobs,
                                                const support::Layout& layout) {
  std::vector<std::filesystem::path> models(claims.size());
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < claims.size(); index = next++) {
      const builder::Recipe recipe = model_recipe(claims[index].variant, engine, layout);
      models[index] =
          compile(is_extended(claims[index].scenario) ? extended(recipe) : recipe, layout);
    }
  };
  std::vector<std::future<void>> builders;
  while (builders.size() < std::min(jobs, claims.size()))
    builders.push_back(std::async(std::launch::async, work));
  for (std::future<void>& builder : builders) builder.get();
  return models;
}

} // namespace ctlpool::races
