#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "builder/compile.hpp"
#include "engine/engine.hpp"
#include "support/layout.hpp"

namespace ctlpool::builder {

/// A changed executor.
struct Variant {
  std::string name = "reference";
  std::vector<std::filesystem::path> patches{};     // -p1 from the repository's root, in order
  std::optional<std::filesystem::path> extension{}; // a header with a user's queue or handler
};

/// "reference", then models/variants/NAME.patch, then the races in models/races/NAME/.
std::vector<std::string> variant_names(const support::Layout& layout);

/// Throws std::runtime_error, which suggests the nearest name.
Variant find_variant(std::string_view name, const support::Layout& layout);

/// The folder that holds the variant's executor/include. Throws if a patch does not apply.
std::filesystem::path patched_tree(const Variant& variant, const support::Layout& layout);

/// What build_model() compiles.
Recipe model_recipe(const Variant& variant, engine::EngineKind engine,
                    const support::Layout& layout);

/// The same model with the harness that scenario::is_extended() asks for.
Recipe extended(Recipe model);

/// An extended one that also has the probes, which take nearly as long to compile as all the rest.
Recipe with_probes(Recipe model);

/// The shared object for run::Model. In its debug information, a relative path starts at
/// Layout::source(). Throws std::runtime_error with the message of patch or of the compiler.
std::filesystem::path build_model(const Variant& variant, engine::EngineKind engine,
                                  const support::Layout& layout);

} // namespace ctlpool::builder
