#include "mutants/suite_models.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <map>
#include <mutex>

#include "builder/variant.hpp"
#include "mutants/rewrite.hpp"
#include "run/scenario_run.hpp"
#include "scenario/parser.hpp"
#include "support/cache_pruning.hpp"
#include "support/digest.hpp"
#include "support/system.hpp"

namespace ctlpool::mutants {
namespace {

namespace fs = std::filesystem;

constexpr run::EngineKind engine_kind = run::EngineKind::cached;

/// The results of `work(0)` to `work(count - 1)`, which run side by side.
template <class Work> auto side_by_side(std::size_t count, Work work) {
  std::vector<std::future<decltype(work(0))>> futures;
  for (std::size_t index = 0; index < count; ++index)
    futures.push_back(std::async(std::launch::async, work, index));
  std::vector<decltype(work(0))> results;
  for (auto& future : futures) results.push_back(future.get());
  return results;
}

} // namespace

SuiteModels::SuiteModels(const std::vector<std::string>& files, support::Layout layout)
    : layout_(std::move(layout)) {
  const builder::Recipe plain = builder::model_recipe({}, engine_kind, layout_);
  for (const std::string& file : files) {
    scenario::Scenario scenario = scenario::load(file);
    const builder::Recipe recipe = is_extended(scenario) ? with_probes(plain) : plain;
    const std::size_t index =
        std::ranges::find(recipes_, recipe.name, &builder::Recipe::name) - recipes_.begin();
    if (index == recipes_.size()) recipes_.push_back(recipe);
    entries_.push_back({file, std::move(scenario), index});
  }
}

std::vector<Mutant> SuiteModels::find_mutants() const {
  const fs::path finder = layout_.home / "ctlpool-find-mutants";
  if (!fs::exists(finder))
    throw std::runtime_error(finder.string() + " is missing; `make mutant-finder` builds it");
  layout_.create_cache();
  const support::ScratchFolder scratch(layout_.cache);
  const auto find_in_model = [&](std::size_t index) {
    const builder::Unit& unit = recipes_[index].units.at(0);
    const fs::path list = scratch.path() / std::to_string(index);
    std::vector<std::string> command{finder, list, unit.source, "-I."};
    std::ranges::copy_if(unit.flags, std::back_inserter(command), [](const std::string& flag) {
      return flag.starts_with("-std=") || flag.starts_with("-I") || flag.starts_with("-D");
    });
    support::run_tool(command, recipes_[index].folder, recipes_[index].name + " does not parse:");
    return read_mutants(list);
  };
  std::vector<Mutant> mutants;
  for (const std::vector<Mutant>& some : side_by_side(recipes_.size(), find_in_model))
    mutants.insert(mutants.end(), some.begin(), some.end());
  put_in_order(mutants);
  return mutants;
}

fs::path SuiteModels::headers() const { return layout_.source() / "executor/include/ctlpool"; }

std::string SuiteModels::text_of(const std::string& header) const {
  return support::read_file(headers() / header, SIZE_MAX);
}

/// Returns a folder for -I. It is named after what it holds, so that its model can be reused.
fs::path SuiteModels::write_headers(std::span<const Mutant> mutants,
                                    const std::set<std::size_t>& left_out) const {
  std::map<std::string, std::string> texts;
  support::Digest digest;
  for (const Mutant& mutant : mutants) {
    if (texts.contains(mutant.header)) continue;
    digest.add(texts[mutant.header] =
                   with_switches(mutant.header, text_of(mutant.header), mutants, left_out));
  }
  fs::path include = support::keep_fresh(layout_.cache / support::entry_name(digest)) / "include";
  fs::create_directories(include / "ctlpool");
  static std::mutex writing; // a header must not change while another thread compiles it
  const std::lock_guard lock(writing);
  for (const auto& [header, text] : texts) {
    const fs::path file = include / "ctlpool" / header;
    if (!fs::exists(file) || support::read_file(file, SIZE_MAX) != text)
      support::write_atomically(file, text);
  }
  return include;
}

fs::path SuiteModels::compile(builder::Recipe recipe, std::span<const Mutant> mutants,
                              std::set<std::size_t>& ill_formed) const {
  recipe.name += ", with mutants";
  // No trace is shown, and to look its lines up takes longer than most searches do.
  recipe.link_flags.emplace_back("-Wl,--strip-debug");
  std::vector<std::string>& flags = recipe.units.at(0).flags;
  flags.insert(flags.begin(), {"", "-include", "mutants/switch.hpp", "-w", "-ferror-limit=0"});
  for (;;) {
    flags.front() = "-I" + write_headers(mutants, ill_formed).string();
    try {
      return builder::compile(recipe, layout_);
    } catch (const std::runtime_error& error) {
      const std::size_t known = ill_formed.size();
      ill_formed.merge(mutants_to_blame(error.what()));
      if (ill_formed.size() == known) throw;
    }
  }
}

SwitchedSuite SuiteModels::with_switches_for(std::span<const Mutant> mutants) const {
  std::vector<std::set<std::size_t>> ill_formed(recipes_.size());
  const std::vector<fs::path> modules = side_by_side(recipes_.size(), [&](std::size_t index) {
    return compile(recipes_[index], mutants, ill_formed[index]);
  });

  SwitchedSuite suite;
  for (std::set<std::size_t>& some : ill_formed) suite.ill_formed.merge(some);
  std::string code;
  std::vector<run::Model> models;
  for (const fs::path& module : modules) {
    code += support::read_file(module, SIZE_MAX);
    models.emplace_back(module, "mutants");
  }
  for (std::size_t number = 0; number < mutants.size(); ++number) {
    const std::string mark = mark_of(number);
    if (memmem(code.data(), code.size(), mark.data(), mark.size()) == nullptr)
      suite.absent.insert(number);
  }
  for (const Entry& entry : entries_)
    suite.jobs.push_back(job_for(entry.scenario, entry.file, models[entry.recipe], engine_kind));
  return suite;
}

} // namespace ctlpool::mutants
