#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "cli/command.hpp"
#include "mutants/rewrite.hpp"
#include "mutants/score.hpp"
#include "run/record.hpp"
#include "support/folders.hpp"
#include "support/input.hpp"
#include "support/resources.hpp"

namespace ctlpool::cli {
namespace {

using mutants::Mutant;

class Mutants final : public Command {
public:
  void declare(Syntax& syntax) override {
    constexpr std::uint64_t max_jobs = 512;
    syntax.arguments("PATH", false, paths_, "Scenarios or folders (default: models/suite)");
    syntax.option("--only", "TEXT", store_text(only_),
                  "Only the mutants whose line in --list has this text, such as pool.hpp:12");
    syntax.flag("--survivors", only_survivors_, "Only those that no earlier run has caught");
    syntax.flag("--unexplained", only_unexplained_, "Only those that have no reason on file");
    syntax.option("--sample", "N", store_number(sample_, 1, UINT32_MAX), "Only N, at random");
    syntax.option("--seed", "N", store_number(seed_, 0, UINT64_MAX),
                  "The seed of that sample (default 0)");
    syntax.flag("--list", lists_, "Print the mutants, and check nothing");
    syntax.flag("--as-patch", prints_patch_, "Print the one mutant as a patch for check --patch");
    syntax.option("--reasons", "FILE", store_text(reasons_file_),
                  "Why survivors survive (default: models/mutants/survivors.toml)");
    syntax.option("--jobs", "N", store_number(jobs_, 1, max_jobs), "Cores to use (default: all)");
  }

  int run() override {
    const support::Layout layout = support::Layout::of_this_program();
    if (paths_.empty()) paths_ = {layout.source() / "models/suite"};
    if (reasons_file_.empty()) reasons_file_ = layout.source() / "models/mutants/survivors.toml";
    const mutants::Reasons reasons(reasons_file_);
    const mutants::SuiteModels models(support::expand_folders(paths_, "scenario", {".toml"}),
                                      layout);
    memory_ = layout.cache / "mutants.toml";
    earlier_ = mutants::read_findings(memory_);

    const std::vector<Mutant> all = models.find_mutants();
    const std::vector<Mutant> chosen = choose_from(all, reasons);
    if (lists_ || prints_patch_) return show(chosen, models);
    if (sample_)
      print(fmt::format("{} of {} mutants, seed {}\n", chosen.size(), all.size(), seed_));

    const mutants::Findings findings = try_on(models, chosen);
    write_findings(memory_, earlier_);

    std::vector<std::string> complaints = reasons.complaints(all, findings);
    const mutants::Score score(all, findings, reasons);
    print("\n" + score.table());
    if (chosen.size() == all.size()) {
      if (!score.all.meets_target_among_all())
        print(fmt::format("under {}% of all mutants are caught\n", mutants::target_percent));
      if (!score.all.meets_target_among_wrong())
        complaints.push_back(
            fmt::format("under {}% of the wrong mutants are caught", mutants::target_percent));
    }
    for (const std::string& complaint : complaints) print(complaint + "\n");
    return complaints.empty() ? run::exit_passed : run::exit_failed;
  }

private:
  [[nodiscard]] std::vector<Mutant> choose_from(std::vector<Mutant> all,
                                                const mutants::Reasons& reasons) const {
    std::erase_if(all, [&](const Mutant& mutant) {
      const auto last = earlier_.find(mutant.name);
      return describe(mutant).find(only_) == std::string::npos ||
             (only_survivors_ && last != earlier_.end() && is_noticed(last->second.fate)) ||
             (only_unexplained_ && reasons.explain(mutant));
    });
    // A whole name also stands in those of its repeats.
    if (const auto exact = std::ranges::find(all, only_, &Mutant::name); exact != all.end())
      return {*exact};
    if (all.empty()) throw std::runtime_error("no mutant is of that kind; see --list");
    std::vector<Mutant> chosen;
    std::ranges::sample(all, std::back_inserter(chosen), sample_.value_or(std::ssize(all)),
                        std::mt19937_64(seed_));
    return chosen;
  }

  [[nodiscard]] int show(const std::vector<Mutant>& chosen,
                         const mutants::SuiteModels& models) const {
    std::string list;
    for (const Mutant& mutant : chosen) list += describe(mutant) + "\n";
    if (prints_patch_ && chosen.size() > 1)
      throw std::runtime_error("--as-patch needs --only with the name of one of these:\n" + list);
    print(prints_patch_ ? as_patch(chosen[0], models.text_of(chosen[0].header)) : list);
    return run::exit_passed;
  }

  mutants::Findings try_on(const mutants::SuiteModels& models, const std::vector<Mutant>& chosen) {
    std::vector<std::string> suspects;
    for (const Mutant& mutant : chosen) suspects.push_back(earlier_[mutant.name].scenario);
    mutants::Findings findings;
    try_mutants(models.with_switches_for(chosen), suspects, jobs_,
                [&](std::size_t index, const mutants::Finding& finding) {
                  earlier_[chosen[index].name] = findings[chosen[index].name] = finding;
                  // These take long, so a run that is cut short keeps most of its work.
                  if (finding.fate == mutants::Fate::survived) write_findings(memory_, earlier_);
                  print(fmt::format("{:<11}{}\n", name_of(finding.fate), describe(chosen[index])));
                  if (!finding.scenario.empty())
                    print(fmt::format("{:<13}{}: {}\n", "", finding.scenario, finding.reason));
                });
    return findings;
  }

  std::vector<std::string> paths_;
  std::string only_;
  bool only_survivors_ = false;
  bool only_unexplained_ = false;
  std::optional<std::ptrdiff_t> sample_;
  std::uint64_t seed_ = 0;
  bool lists_ = false;
  bool prints_patch_ = false;
  std::string reasons_file_;
  int jobs_ = support::usable_cores();
  std::filesystem::path memory_;
  mutants::Findings earlier_;
};

const bool registered =
    add_command<Mutants>("mutants", "Measure how many wrong edits of the executor a suite catches");

} // namespace
} // namespace ctlpool::cli
