#include "properties/sweep/batches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "properties/sweep/cause.hpp"
#include "report/sweep_text.hpp"
#include "scenario/parser.hpp"

namespace ctlpool::sweep {
namespace {

using run::Verdict;

run::Tally empty_tally(const Level& level) {
  return {.size = level.size(), .scenarios = level.count(), .set_aside = level.set_aside()};
}

std::string stopped_by(const std::string& limit) { return "incomplete: stopped by " + limit; }

void count_in(const Scenario& scenario, const run::Result& one, run::Result& all,
              run::Tally& tally) {
  const auto blame = [&](std::string cause, std::string message) {
    report::add_cause(tally.causes,
                      {std::move(cause), 1, scenario.name, std::move(message), to_toml(scenario)});
  };
  if (one.violation) {
    ++tally.violated;
    blame(cause_of(*one.violation), one.violation->message);
    // Thousands of traces would swamp a report. `ctlpool check` gives that of any one scenario.
    if (!all.violation) all.violation = {one.violation->property, one.violation->message};
  } else if (one.verdict == Verdict::incomplete) {
    ++tally.incomplete;
    blame(stopped_by(one.limit), fmt::format("it got as far as {} states", one.states));
    all.limit = one.limit;
    all.limit_kind = one.limit_kind;
  } else {
    ++tally.passed;
    all.verdict = std::max(all.verdict, one.verdict);
  }
  all.states += one.states;
  all.transitions += one.transitions;
  all.seconds += one.seconds;
  all.ctl_transitions.insert(one.ctl_transitions.begin(), one.ctl_transitions.end());
}

} // namespace

std::string Batch::name() const {
  return fmt::format("{}-{}..{}", level->size(), first + 1, first + count);
}

run::Result Batch::check(const run::Model& model, run::EngineKind engine,
                         const engine::Settings& settings) const {
  run::Result all{.scenario = {}, .variant = {}, .verdict = Verdict::verified};
  run::Tally tally = empty_tally(*level);
  std::uint64_t most_states = 0;
  for (std::uint64_t index = first; index < first + count; ++index) {
    const Scenario scenario = level->at(index);
    const run::Result one = run::check_scenario(scenario, model, engine, settings);
    if (settings.cancelled != nullptr && *settings.cancelled) return {};
    count_in(scenario, one, all, tally);
    if (one.states > most_states) all.notes = one.notes;
    most_states = std::max(most_states, one.states);
  }
  if (tally.incomplete > 0) all.verdict = Verdict::incomplete;
  if (tally.violated > 0) all.verdict = Verdict::violated;
  all.sweep = std::move(tally);
  return all;
}

run::Tally Batch::lost_to(const std::string& limit) const {
  run::Tally tally = empty_tally(*level);
  tally.incomplete = count;
  tally.causes = {{stopped_by(limit), count}};
  return tally;
}

std::vector<Batch> batches_of(std::span<const Level> levels) {
  std::vector<Batch> batches;
  for (const Level& level : levels) {
    for (std::uint64_t first = 0; first < level.count(); first += Batch::capacity)
      batches.push_back({&level, first, std::min(Batch::capacity, level.count() - first)});
  }
  return batches;
}

} // namespace ctlpool::sweep
