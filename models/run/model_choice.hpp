#pragma once

#include <span>
#include <string>
#include <vector>

#include "builder/variant.hpp"
#include "run/scenario_run.hpp"

namespace ctlpool::run {

/// Which executor to check, and on which engine.
struct ModelChoice {
  std::string variant_name = "reference";
  std::string patch{};     // a user's file, if it is not empty
  std::string extension{}; // the same
  EngineKind engine = EngineKind::cached;

  [[nodiscard]] builder::Variant variant(const support::Layout& layout) const;
  /// Compiles the model if the cache lacks it.
  [[nodiscard]] Model load() const;
  /// The same, with a model for each scenario: that one, or the extended one.
  [[nodiscard]] std::vector<Model> load_for(std::span<const scenario::Scenario> scenarios) const;
};

} // namespace ctlpool::run
