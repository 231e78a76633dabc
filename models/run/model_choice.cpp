#include "run/model_choice.hpp"

#include <algorithm>
#include <optional>

namespace ctlpool::run {

builder::Variant ModelChoice::variant(const support::Layout& layout) const {
  builder::Variant variant = builder::find_variant(variant_name, layout);
  if (!patch.empty()) variant.patches.emplace_back(patch);
  if (!extension.empty()) variant.extension = extension;
  for (const std::filesystem::path own : {patch, extension}) {
    if (!own.empty()) variant.name += "+" + own.stem().string();
  }
  return variant;
}

Model ModelChoice::load() const {
  const support::Layout layout = support::Layout::of_this_program();
  const builder::Variant chosen = variant(layout);
  return {builder::build_model(chosen, engine, layout), chosen.name};
}

std::vector<Model> ModelChoice::load_for(std::span<const scenario::Scenario> scenarios) const {
  const support::Layout layout = support::Layout::of_this_program();
  const builder::Variant chosen = variant(layout);
  const builder::Recipe recipe = builder::model_recipe(chosen, engine, layout);
  const builder::Recipe larger = std::ranges::any_of(scenarios, scenario::has_a_probe)
                                     ? builder::with_probes(recipe)
                                     : builder::extended(recipe);
  std::optional<Model> plain;
  std::optional<Model> extended;
  std::vector<Model> models;
  for (const scenario::Scenario& scenario : scenarios) {
    const bool needs_more = is_extended(scenario);
    std::optional<Model>& model = needs_more ? extended : plain;
    if (!model) model.emplace(compile(needs_more ? larger : recipe, layout), chosen.name);
    models.push_back(*model);
  }
  return models;
}

} // namespace ctlpool::run
