#include <fmt/format.h>

#include <chrono>
#include <limits>
#include <nlohmann/json.hpp>

#include "cli/files.hpp"
#include "cli/options.hpp"
#include "properties/conformance/races.hpp"
#include "properties/conformance/scripts.hpp"
#include "run/json.hpp"
#include "scenario/parser.hpp"
#include "support/system.hpp"

namespace ctlpool::conformance {
namespace {

constexpr int report_version = 1;
constexpr std::uint64_t most_runs = 1'000'000'000;
constexpr std::uint64_t most_commands = 1000;
constexpr std::uint64_t most_milliseconds = 3'600'000;
constexpr std::uint64_t most_jobs = 64;
constexpr int usual_most_jobs = 8;
constexpr auto variant_names = std::to_array<std::string_view>({"reference", "jdk"});

/// A search that a limit cut short gives no set of outcomes to compare with.
struct Unfinished : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::vector<run::Result> check_all(const std::vector<scenario::Scenario>& scenarios,
                                   const std::string& variant) {
  const cli::ModelOptions options{.variant_name = variant};
  const run::Model model = options.load();
  std::vector<run::Job> jobs;
  for (const scenario::Scenario& scenario : scenarios)
    jobs.push_back(cli::job_for(scenario, "", model, options.engine));
  std::vector<run::Result> results;
  run::run_batch(jobs, {}, [&](run::Record record) { results.push_back(record.result); });
  for (const run::Result& result : results) {
    if (result.verdict == run::Verdict::incomplete)
      throw Unfinished(
          fmt::format("the search of {} was ended by {}", result.scenario, result.limit));
  }
  return results;
}

class Conform final : public cli::Command {
public:
  void declare(cli::Syntax& syntax) override {
    syntax.after_dashes(command_);
    syntax.arguments("PATH", /*required=*/false, paths_,
                     "Scenarios for levels 2 and 3 (default: the suite and the catalogue). The "
                     "port's command follows --");
    syntax.option(
        "--variant", "NAME", [this](const std::string& word) { choose_variant(word); },
        "reference (default), or jdk to allow what the JDK does otherwise");
    syntax.option("--level", "N", cli::store_number(level_, 1, 3), "Run only this level");
    syntax.option("--scripts", "N", cli::store_number(scripts_.scripts, 1, most_runs),
                  "Level 1: how many scripts (default 1000)");
    syntax.option("--commands", "N", cli::store_number(scripts_.commands, 1, most_commands),
                  "Level 1: the length of each (default 30)");
    syntax.option("--runs", "N", cli::store_number(runs_, 1, most_runs),
                  "Level 2: runs of each scenario (default 100)");
    syntax.option("--schedules", "N", cli::store_number(schedules_, 1, most_runs),
                  "Level 3: the most schedules for each scenario (default 300)");
    syntax.option("--seed", "N",
                  cli::store_number(seed_, 0, std::numeric_limits<std::uint64_t>::max()),
                  "The seed of scripts, delays and schedules (default 0)");
    syntax.option("--jobs", "N", cli::store_number(jobs_, 1, most_jobs),
                  "Copies of the port to run at once (default: one a core, up to 8)");
    syntax.option("--patience", "MS", cli::store_number(patience_, 1, most_milliseconds),
                  "How long the port may take to answer (default 10000)");
    syntax.option("--save", "FILE", cli::store_text(saved_),
                  "Write the requests of a run that fails, to feed to the port");
    syntax.flag("--json", json_, "One JSON object a level, one a line");
  }

  int run() override try {
    if (command_.empty())
      throw std::runtime_error("the port's command is missing: ctlpool conform -- CMD...");
    if (level_ != 1) read_scenarios();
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
  } catch (const PortFailure& failure) {
    show(0, {.refutation = Refutation{"port-failure", failure.what()}}, 0);
    return run::exit_failed;
  } catch (const Unfinished& limit) {
    cli::complain(std::string("incomplete: ") + limit.what());
    return run::exit_incomplete;
  }

private:
  std::vector<std::string> command_;
  std::vector<std::string> paths_;
  ScriptSettings scripts_;
  int level_ = 0;
  int jobs_ = std::min(support::usable_cores(), usual_most_jobs);
  std::uint64_t seed_ = 0;
  int runs_ = 100;
  int schedules_ = 300;
  int patience_ = 10'000;
  std::string saved_;
  bool json_ = false;
  std::vector<scenario::Scenario> scenarios_;
  std::vector<Race> races_;

  static void say(const std::string& text) { cli::print(run::printable(text) + "\n"); }

  void choose_variant(const std::string& word) {
    const auto index = support::find_keyword(word, variant_names);
    if (!index) throw std::runtime_error(support::describe_unknown("variant", word, variant_names));
    scripts_.as_jdk = *index == 1;
  }

  void read_scenarios() {
    namespace fs = std::filesystem;
    if (paths_.empty()) {
      const fs::path models = support::Layout::of_this_program().source() / "models";
      for (const char* folder : {"races", "suite"}) {
        if (fs::exists(models / folder)) paths_.push_back(models / folder);
      }
    }
    std::set<std::string> texts;
    for (const fs::path path : cli::expand_folders(paths_, "scenario", {".toml"})) {
      if (path.filename() == "race.toml") continue; // a race's description
      scenario::Scenario scenario = scenario::load(path);
      scenario.expect.reset();
      if (scenario.name == "scenario") scenario.name = fs::absolute(path).parent_path().filename();
      if (texts.insert(to_toml(scenario)).second) scenarios_.push_back(std::move(scenario));
    }
  }

  /// Asks the checker what each scenario can come to.
  void find_outcomes() {
    const std::vector<run::Result> reference = check_all(scenarios_, "reference");
    const std::vector<run::Result> jdk = scripts_.as_jdk ? check_all(scenarios_, "jdk") : reference;
    Names left_out;
    for (std::size_t index = 0; index < scenarios_.size(); ++index) {
      if (reference[index].verdict != run::Verdict::verified) {
        left_out.push_back(scenarios_[index].name);
        continue;
      }
      const bool jdk_fails = jdk[index].verdict != run::Verdict::verified;
      const auto& outcomes = (jdk_fails ? reference : jdk)[index].outcomes;
      races_.push_back({scenarios_[index], {outcomes.begin(), outcomes.end()}, jdk_fails});
    }
    if (!left_out.empty())
      cli::complain(fmt::format("left out, since the reference itself breaks a property there: {}",
                                fmt::join(left_out, ", ")));
    if (races_.empty()) throw std::runtime_error("no scenario is left to run");
  }

  bool run_level(int level, Ports& ports) {
    if (level > 1 && races_.empty()) find_outcomes();
    const auto start = std::chrono::steady_clock::now();
    const Finding finding = level == 1   ? run_scripts(ports, scripts_)
                            : level == 2 ? run_freely(ports, races_, runs_)
                                         : force_schedules(ports, races_, schedules_);
    show(level, finding,
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    if (finding.refutation && !saved_.empty()) {
      support::write_atomically(
          saved_, fmt::format("{}\n", fmt::join(finding.refutation->transcript, "\n")));
    }
    return !finding.refutation;
  }

  void show(int level, const Finding& finding, double seconds) const {
    if (json_) return show_json(level, finding, seconds);
    if (const std::optional<Refutation>& refutation = finding.refutation) {
      say(fmt::format("refuted{}: {}: {}",
                      level > 0 ? fmt::format(" at level {}, run {}", level, finding.runs) : "",
                      refutation->kind, refutation->message));
      if (level > 0) say(fmt::format("\n  {}", fmt::join(refutation->story, "\n  ")));
      return;
    }
    const std::string runs =
        level == 1 ? fmt::format("scripts of {} commands", scripts_.commands)
                   : fmt::format("{} of {} scenarios",
                                 level == 2 ? "free runs" : "forced schedules", races_.size());
    say(fmt::format("level {}: {} {} agree, in {:.1f} s ({:.0f} a second)", level, finding.runs,
                    runs, seconds, static_cast<double>(finding.runs) / seconds));
    for (std::size_t index = 0; index < departure_texts.size(); ++index) {
      if (finding.departures[index] == 0) continue;
      say(fmt::format("  departure {}, in {}: {}", departure_texts[index].name,
                      finding.departures[index], departure_texts[index].in_the_jdk));
    }
  }

  void show_json(int level, const Finding& finding, double seconds) const {
    nlohmann::json line = {{"format_version", report_version},
                           {"level", level},
                           {"verdict", finding.refutation ? "violated" : "bounded"},
                           {"seed", seed_},
                           {"runs", finding.runs},
                           {"seconds", seconds},
                           {"departures", nlohmann::json::object()}};
    for (std::size_t index = 0; index < departure_texts.size(); ++index) {
      if (finding.departures[index] > 0)
        line["departures"][std::string(departure_texts[index].name)] = finding.departures[index];
    }
    if (const std::optional<Refutation>& refutation = finding.refutation) {
      line["violation"] = {{"property", refutation->kind},
                           {"message", refutation->message},
                           {"trace", refutation->story},
                           {"requests", refutation->transcript}};
    }
    cli::print(line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
  }
};

const bool registered =
    cli::add_command<Conform>("conform", "Test a port, in any language, against the reference");

} // namespace
} // namespace ctlpool::conformance
