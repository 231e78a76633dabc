#include "builder/variant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "builder/hunks.hpp"
#include "support/cache_pruning.hpp"
#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_patch_bytes = std::size_t{4} << 20U;
constexpr std::string_view headers = "executor/include";

std::set<fs::path> entries_of(const fs::path& folder) {
  std::error_code absent;
  return {fs::directory_iterator(folder, absent), {}};
}

/// A variant whose first line is "Follows: OTHER" is applied on top of OTHER.patch.
std::vector<fs::path> series_of(const fs::path& patch) {
  constexpr std::string_view follows = "Follows: ";
  std::vector<fs::path> series{patch};
  for (;;) {
    std::string line;
    std::getline(std::ifstream(series.front()), line);
    if (!line.starts_with(follows)) return series;
    const fs::path earlier = patch.parent_path() / (line.substr(follows.size()) + ".patch");
    if (std::ranges::count(series, earlier) > 0)
      throw std::runtime_error(earlier.string() + " follows itself");
    series.insert(series.begin(), earlier);
  }
}

std::vector<Variant> all_variants(const support::Layout& layout) {
  std::vector<Variant> variants(1);
  for (const fs::path& file : entries_of(layout.source() / "models/variants")) {
    if (file.extension() == ".patch") variants.push_back({file.stem(), series_of(file)});
  }
  for (const fs::path& folder : entries_of(layout.source() / "models/races")) {
    Variant race{folder.filename()};
    if (fs::exists(folder / "change.patch")) race.patches = {folder / "change.patch"};
    if (fs::exists(folder / "extension.hpp")) race.extension = folder / "extension.hpp";
    if (!race.patches.empty() || race.extension) variants.push_back(race);
  }
  return variants;
}

support::Digest digest_of_headers(const fs::path& tree) {
  const fs::path root = tree / headers;
  support::Digest digest;
  for (const fs::path& file : std::set<fs::path>{fs::recursive_directory_iterator(root), {}})
    digest.add(file.native().substr(root.native().size())).add_file(file);
  return digest;
}

void apply(const fs::path& patch, const std::string& text, const fs::path& tree) {
  const std::string before = digest_of_headers(tree).hex();
  support::write_atomically(tree / "change.patch", without_outdated_context(text, tree));
  support::run_tool({"patch", "--strip=1", "--fuzz=0", "--force", "--no-backup-if-mismatch",
                     "--reject-file=-", "--input=change.patch"},
                    tree, patch.string() + " does not apply to the executor:");
  // Otherwise the reference would be verified under the patch's name.
  if (digest_of_headers(tree).hex() == before)
    throw std::runtime_error(fmt::format("{} changes nothing under {}", patch.string(), headers));
}

std::string seal_of(const fs::path& tree, const std::string& key) {
  return digest_of_headers(tree).add(key).hex();
}

/// An editor that follows a trace into the cache can change a header there.
bool is_intact(const fs::path& tree, const std::string& key) {
  return fs::exists(tree / headers) && fs::exists(tree / seal_of(tree, key));
}

std::string_view family_of(engine::EngineKind engine) {
  const std::string_view name = name_of(engine);
  return name.substr(0, name.find('-'));
}

} // namespace

std::vector<std::string> variant_names(const support::Layout& layout) {
  std::vector<std::string> names;
  for (const Variant& variant : all_variants(layout)) names.push_back(variant.name);
  return names;
}

Variant find_variant(std::string_view name, const support::Layout& layout) {
  if (name == Variant().name) return {};
  const std::vector<Variant> variants = all_variants(layout);
  std::vector<std::string_view> names;
  for (const Variant& variant : variants) names.emplace_back(variant.name);
  return variants[support::require_keyword("variant", name, names, {"--variant"})];
}

fs::path patched_tree(const Variant& variant, const support::Layout& layout) {
  if (variant.patches.empty()) return layout.source();
  support::Digest digest = digest_of_headers(layout.source());
  std::vector<std::string> texts; // read once, since a patch may come through a pipe
  for (const fs::path& patch : variant.patches)
    digest.add(texts.emplace_back(support::read_file(patch, max_patch_bytes)));
  const std::string key = support::entry_name(digest);
  fs::path tree = support::keep_fresh(layout.cache / key);
  if (is_intact(tree, key)) return tree;

  layout.create_cache();
  const support::ScratchFolder scratch(layout.cache);
  const fs::path draft = scratch.path() / "tree";
  fs::create_directories(draft / headers);
  fs::copy(layout.source() / headers / "", draft / headers, fs::copy_options::recursive);
  for (std::size_t i = 0; i < texts.size(); ++i) apply(variant.patches[i], texts[i], draft);
  support::write_atomically(draft / seal_of(draft, key), "");
  std::error_code error;
  if (fs::exists(tree) && !is_intact(tree, key)) fs::rename(tree, scratch.path() / "old", error);
  fs::rename(draft, tree, error);
  if (!is_intact(tree, key))
    throw fs::filesystem_error("cannot keep the patched headers", tree, error);
  return tree; // ours, or that of a builder who was quicker
}

Recipe model_recipe(const Variant& variant, engine::EngineKind engine,
                    const support::Layout& layout) {
  const std::string_view family = family_of(engine);
  const std::string stem = fmt::format("models/check/modules/{}", family);
  const fs::path include =
      variant.patches.empty() ? fs::path(headers) : patched_tree(variant, layout) / headers;
  Unit unit{stem + ".cpp",
            {"-std=c++20", "-fdebug-compilation-dir=.", "-I" + include.string(), "-Imodels",
             "@" + stem + ".flags"}};
  // Relacy takes nothing from the pass but the names that traces show.
  if (family == "relacy") unit.flags.insert(unit.flags.end(), {"-mllvm", "-ctlpool-names-only"});
  if (variant.extension)
    unit.flags.push_back(
        fmt::format("-DCTLPOOL_EXTENSION=\"{}\"", fs::absolute(*variant.extension).string()));
  return {.name = fmt::format("the {} model of {}", family, variant.name),
          .folder = layout.source(),
          .units = {unit},
          .link_flags = {"@" + stem + ".flags"},
          .with_pass = engine != engine::EngineKind::native,
          .other_inputs = {stem + ".flags"}};
}

Recipe extended(Recipe model) {
  model.name += ", extended";
  model.units.at(0).flags.emplace_back("-DCTLPOOL_EXTENDED");
  model.units.at(0).flags.emplace_back("-Imodels/check/include");
  return model;
}

Recipe with_probes(Recipe model) {
  model = extended(std::move(model));
  model.name += ", with probes";
  model.units.at(0).flags.emplace_back("-DCTLPOOL_PROBES");
  return model;
}

fs::path build_model(const Variant& variant, engine::EngineKind engine,
                     const support::Layout& layout) {
  return compile(model_recipe(variant, engine, layout), layout);
}

} // namespace ctlpool::builder
