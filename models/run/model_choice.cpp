#include "run/model_choice.hpp"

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

} // namespace ctlpool::run
