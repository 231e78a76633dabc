#include <fmt/format.h>

#include <chrono>
#include <limits>

#include "cli/options.hpp"
#include "properties/conformance/level_report.hpp"
#include "properties/conformance/outcomes.hpp"
#include "properties/conformance/races.hpp"
#include "properties/conformance/scripts.hpp"
#include "run/json.hpp"
#include "support/input.hpp"
#include "support/stopwatch.hpp"
#include "support/system.hpp"

namespace ctlpool::cli {
namespace {

using conformance::Finding;
using conformance::Ports;

constexpr std::uint64_t most_runs = 1'000'000'000;
constexpr std::uint64_t most_commands = 1000;
constexpr std::uint64_t most_milliseconds = 3'600'000;
constexpr std::uint64_t most_jobs = 64;
constexpr int usual_most_jobs = 8;
constexpr auto variant_names = std::to_array<std::string_view>({"reference", "jdk"});

class Conform final : public Command {
public:
  void declare(Syntax& syntax) override {
    syntax.after_dashes(command_);
    syntax.arguments("PATH", /*required=*/false, paths_,
                     "Scenarios for levels 2 and 3 (default: the suite and the catalogue). The "
                     "port's command follows --");
    syntax.option(
        "--variant", "NAME", [this](const std::string& word) { choose_variant(word); },
        "reference (default), or jdk to allow what the JDK does otherwise");
    syntax.option("--level", "N", store_number(level_, 1, 3), "Run only this level");
    syntax.option("--scripts", "N", store_number(scripts_.scripts, 1, most_runs),
                  "Level 1: how many scripts (default 1000)");
    syntax.option("--commands", "N", store_number(scripts_.commands, 1, most_commands),
                  "Level 1: the length of each (default 30)");
    syntax.option("--runs", "N", store_number(runs_, 1, most_runs),
                  "Level 2: runs of each scenario (default 100)");
    syntax.option("--schedules", "N", store_number(schedules_, 1, most_runs),
                  "Level 3: the most schedules for each scenario (default 300)");
    syntax.option("--seed", "N", store_number(seed_, 0, std::numeric_limits<std::uint64_t>::max()),
                  "The seed of scripts, delays and schedules (default 0)");
    syntax.option("--jobs", "N", store_number(jobs_, 1, most_jobs),
                  "Copies of the port to run at once (default: one a core, up to 8)");
    syntax.option("--patience", "MS", store_number(patience_, 1, most_milliseconds),
                  "How long the port may take to answer (default 10000)");
    syntax.option("--save", "FILE", store_text(saved_),
                  "Write the requests of a run that fails, to feed to the port");
    syntax.flag("--json", json_, "One JSON object a level, one a line");
  }

  int run() override try {
    if (command_.empty())
      throw std::runtime_error("the port's command is missing: ctlpool conform -- CMD...");
    if (level_ != 1) scenarios_ = conformance::read_scenarios(paths_);
    Ports ports(command_, std::chrono::milliseconds(patience_), jobs_, seed_);
    if (!json_) {
      say(fmt::format("port: {}, against {}, seed {}", ports.name(),
                      scripts_.as_jdk ? "the reference and the JDK's departures" : "the reference",
                      seed_));
    }
    for (const int level : {1, 2, 3}) {
      if ((level_ == 0 || level_ == level) && !run_level(level, ports)) return run::exit_failed;
    }
    if (!json_) say("not refuted. A test can refute a port, and cannot prove it right.");
    return run::exit_passed;
  } catch (const conformance::PortFailure& failure) {
    show(0, {.refutation = conformance::Refutation{"port-failure", failure.what()}}, 0);
    return run::exit_failed;
  } catch (const conformance::Unfinished& limit) {
    complain(std::string("incomplete: ") + limit.what());
    return run::exit_incomplete;
  }

private:
  std::vector<std::string> command_;
  std::vector<std::string> paths_;
  conformance::ScriptSettings scripts_;
  int level_ = 0;
  int jobs_ = std::min(support::usable_cores(), usual_most_jobs);
  std::uint64_t seed_ = 0;
  int runs_ = 100;
  int schedules_ = 300;
  int patience_ = 10'000;
  std::string saved_;
  bool json_ = false;
  std::vector<scenario::Scenario> scenarios_;
  std::vector<conformance::Race> races_;

  static void say(const std::string& text) { print(run::printable(text) + "\n"); }

  void choose_variant(const std::string& word) {
    const auto index = support::find_keyword(word, variant_names);
    if (!index) throw std::runtime_error(support::describe_unknown("variant", word, variant_names));
    scripts_.as_jdk = *index == 1;
  }

  void find_races() {
    conformance::Outcomes found = conformance::find_outcomes(scenarios_, scripts_.as_jdk);
    if (!found.left_out.empty())
      complain(fmt::format("left out, since the reference itself breaks a property there: {}",
                           fmt::join(found.left_out, ", ")));
    if (found.races.empty()) throw std::runtime_error("no scenario is left to run");
    races_ = std::move(found.races);
  }

  bool run_level(int level, Ports& ports) {
    if (level > 1 && races_.empty()) find_races();
    const support::Stopwatch stopwatch;
    const Finding finding = level == 1   ? run_scripts(ports, scripts_)
                            : level == 2 ? run_freely(ports, races_, runs_)
                                         : force_schedules(ports, races_, schedules_);
    show(level, finding, stopwatch.seconds());
    if (finding.refutation && !saved_.empty()) {
      support::write_atomically(
          saved_, fmt::format("{}\n", fmt::join(finding.refutation->transcript, "\n")));
    }
    return !finding.refutation;
  }

  void show(int level, const Finding& finding, double seconds) const {
    const conformance::LevelReport report{.finding = finding,
                                          .level = level,
                                          .seconds = seconds,
                                          .seed = seed_,
                                          .commands = scripts_.commands,
                                          .scenarios = races_.size()};
    if (json_) print(report.json() + "\n");
    else say(report.text());
  }
};

const bool registered =
    add_command<Conform>("conform", "Test a port, in any language, against the reference");

} // namespace
} // namespace ctlpool::cli
