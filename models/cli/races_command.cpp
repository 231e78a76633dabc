#include "cli/options.hpp"
#include "cli/reporter.hpp"
#include "cli/schedule_saver.hpp"
#include "races/claims.hpp"
#include "races/texts.hpp"
#include "run/json.hpp"

namespace ctlpool::cli {
namespace {

class Races final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.arguments("NAME", /*required=*/false, names_, "The race to reproduce and explain");
    syntax.flag("--check", check_,
                "Check that each race (or each one named) breaks its property, and that the right "
                "code passes");
    syntax.flag("--markdown", markdown_, "Print the entries as docs/races.md has them");
    syntax.option(
        "--engine", "NAME",
        [this](const std::string& word) {
          engine_ = static_cast<run::EngineKind>(
              support::require_keyword("engine", word, engine::engine_names, {"races"}));
        },
        "The engine that checks them, as for `ctlpool check` (default: cached)");
    declare_search_options(syntax, settings_);
    reporter_.declare(syntax);
    saver_.declare(syntax);
  }

  int run() override {
    if (check_ && markdown_) throw std::runtime_error("give --check or --markdown, not both");
    const support::Layout layout = support::Layout::of_this_program();
    const std::vector<races::Race> chosen = choose(races::read_catalogue(layout));
    if (check_) return check_all(chosen, layout);
    if (markdown_) print(races::markdown(chosen));
    else if (!names_.empty()) return reproduce(chosen, layout);
    else if (!reporter_.prints_json()) print(run::printable(races::listing(chosen)));
    else
      for (const races::Race& race : chosen) print(races::json_line(race));
    return run::exit_passed;
  }

private:
  std::vector<std::string> names_;
  bool check_ = false;
  bool markdown_ = false;
  run::EngineKind engine_ = run::EngineKind::cached;
  run::BatchSettings settings_;
  Reporter reporter_;
  ScheduleSaver saver_;

  [[nodiscard]] std::vector<races::Race> choose(std::vector<races::Race> catalogue) const {
    if (names_.empty()) return catalogue;
    std::vector<std::string_view> known;
    for (const races::Race& race : catalogue) known.emplace_back(race.name);
    std::vector<races::Race> chosen;
    for (const std::string& name : names_)
      chosen.push_back(catalogue[support::require_keyword("race", name, known, {"races"})]);
    return chosen;
  }

  int reproduce(std::span<const races::Race> chosen, const support::Layout& layout) {
    if (chosen.size() > 1) throw std::runtime_error("name one race, or several with --check");
    if (!reporter_.prints_json()) print(run::printable(races::account(chosen[0])));
    return check_claims(std::span<const races::Claim>(claims_of(chosen[0], layout)).first(1),
                        layout);
  }

  int check_all(std::span<const races::Race> chosen, const support::Layout& layout) {
    std::vector<races::Claim> claims;
    for (const races::Race& race : chosen) {
      if (race.is_program && engine_ != run::EngineKind::cached && names_.empty())
        complain(race.name + " is left out, since only the cached engine checks a program");
      else std::ranges::move(claims_of(race, layout), std::back_inserter(claims));
    }
    return check_claims(claims, layout);
  }

  int check_claims(std::span<const races::Claim> claims, const support::Layout& layout) {
    if (run::ModelChoice model{.engine = engine_}; engine_ != run::EngineKind::cached)
      saver_.prepare(model); // which refuses --save-schedule
    const auto build = [&] { return jobs_for(claims, engine_, settings_.search.jobs, layout); };
    run::run_batch(reporter_.prepare(build), settings_,
                   [this](run::Record record) { reporter_.add(std::move(record)); });
    return saver_.finish(reporter_);
  }
};

const bool registered =
    add_command<Races>("races", "List the catalogue of races, or reproduce and explain one");

} // namespace
} // namespace ctlpool::cli
