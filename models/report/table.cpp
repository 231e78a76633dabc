#include "report/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <set>
#include <utility>

#include "report/sweep_text.hpp"
#include "run/json.hpp"
#include "scenario/parser.hpp"
#include "support/numbers.hpp"

namespace ctlpool::report {
namespace {

using run::Verdict;

constexpr std::string_view columns = "{:10} {:>13} {:>9}  {}\n";
constexpr std::size_t most_outcomes_shown = 40;
constexpr std::size_t most_failures_shown = 10;

std::string remark_on(const run::Record& record) {
  const run::Result& result = record.result;
  if (record.status == run::Status::incomplete) return fmt::format("  ({})", record.reason);
  if (record.status == run::Status::failed) return fmt::format("  FAILED: {}", record.reason);
  if (!result.violation) return {};
  return fmt::format("  ({}, as expected)", name_of(result.violation->property));
}

std::string outcomes_of(const run::Result& result) {
  if (result.outcomes.empty() || result.outcomes == std::vector<scenario::Outcome>(1)) return {};
  std::string text = result.verdict == Verdict::verified ? "outcomes:\n" : "outcomes seen:\n";
  const std::size_t shown = std::min(result.outcomes.size(), most_outcomes_shown);
  for (const scenario::Outcome& outcome : std::span(result.outcomes).first(shown))
    text += "  " + scenario::to_toml(outcome) + "\n";
  if (shown < result.outcomes.size())
    text += fmt::format("  and {} more, which --json lists\n", result.outcomes.size() - shown);
  return text;
}

std::string fates_of(const run::Result& result) {
  if (!result.fates || result.fates->empty()) return {};
  std::string text = result.verdict == Verdict::verified ? "fates:\n" : "fates seen:\n";
  for (const auto& [task, fates] : *result.fates) {
    std::string_view before = ": ";
    text += "  " + task;
    for (const scenario::Fate fate : fates)
      text.append(std::exchange(before, ", ")).append(name_of(fate));
    text += "\n";
  }
  return text;
}

std::string failures_in(std::span<const run::Record> records, const TraceStyle& style) {
  std::string text;
  std::size_t failures = 0;
  for (const run::Record& record : records) {
    if (record.status == run::Status::failed && !record.result.sweep &&
        ++failures <= most_failures_shown)
      text +=
          fmt::format("\n---- {}\n{}",
                      run::printable(record.file.empty() ? record.result.scenario : record.file),
                      details(record, style));
  }
  if (failures > most_failures_shown)
    text += fmt::format("\n{} more failed; check one alone to see its trace\n",
                        failures - most_failures_shown);
  return text;
}

/// Most notes come from the engine and differ only in their figures, so the largest search speaks
/// for the others.
std::string notes_in(std::span<const run::Record> records) {
  constexpr std::size_t most_notes_shown = 20;
  struct Kind {
    const run::Result* largest = nullptr;
    std::string_view note;
    std::size_t count = 0;
  };
  std::map<std::string, Kind> kinds;
  for (const run::Record& record : records) {
    for (const std::string& note : record.result.notes) {
      std::string wording = note;
      std::erase_if(wording, [](unsigned char c) { return std::isalpha(c) == 0; });
      Kind& kind = kinds[wording];
      if (++kind.count == 1 || record.result.states > kind.largest->states)
        kind = {&record.result, note, kind.count};
    }
  }
  std::string text = kinds.empty() ? "" : "\n";
  std::size_t shown = 0;
  for (const auto& [wording, kind] : kinds) {
    if (++shown > most_notes_shown) return text + "--json lists further notes\n";
    const std::string others =
        kind.count > 1 ? fmt::format(" ({} more like it)", kind.count - 1) : "";
    text += fmt::format("note on {}{}: {}\n", kind.largest->scenario, others, kind.note);
  }
  return text;
}

std::uint64_t scenarios_with(run::Status status, const run::Record& record) {
  const std::optional<run::Tally>& batch = record.result.sweep;
  if (!batch) return record.status == status ? 1 : 0;
  if (status == run::Status::passed) return batch->passed;
  return status == run::Status::failed ? batch->violated : batch->incomplete;
}

std::string totals_of(std::span<const run::Record> records) {
  const auto count = [&](run::Status status) {
    std::uint64_t scenarios = 0;
    for (const run::Record& record : records) scenarios += scenarios_with(status, record);
    return support::grouped(scenarios);
  };
  std::uint64_t states = 0;
  double seconds = 0;
  std::set<std::string> models;
  for (const run::Record& record : records) {
    states += record.result.states;
    seconds += record.result.seconds;
    models.insert(fmt::format("{} on {}", record.result.variant, name_of(record.result.engine)));
  }
  const std::string model = models.size() == 1 ? "; " + *models.begin() : "";
  return fmt::format("\n{} passed, {} failed, {} incomplete; {} states in {:.2f} s of search{}\n",
                     count(run::Status::passed), count(run::Status::failed),
                     count(run::Status::incomplete), support::grouped(states), seconds, model);
}

} // namespace

std::string table_head() { return fmt::format(columns, "verdict", "states", "time", "scenario"); }

std::string table_row(const run::Record& record) {
  const run::Result& result = record.result;
  std::string label = result.scenario + remark_on(record);
  std::ranges::replace(label, '\n', ' ');
  return fmt::format(columns, name_of(result.verdict), support::grouped(result.states),
                     fmt::format("{:.2f} s", result.seconds), label);
}

std::string details(const run::Record& record, const TraceStyle& style) {
  const run::Result& result = record.result;
  if (result.sweep) return run::printable(causes_text(result.sweep->causes));
  std::string text = result.violation ? trace_text(*result.violation, style)
                                      : run::printable(outcomes_of(result) + fates_of(result));
  if (result.way_to_limit) text += trace_text("incomplete", *result.way_to_limit, style);
  for (const std::string& note : result.notes) text += "note: " + run::printable(note) + "\n";
  return text;
}

std::string table_foot(std::span<const run::Record> records, const TraceStyle& style) {
  if (records.size() != 1 || records[0].result.sweep)
    return failures_in(records, style) +
           run::printable(sweep_text(records) + notes_in(records) + totals_of(records));
  const std::string text = details(records[0], style);
  return (text.empty() ? "" : "\n") + text + run::printable(totals_of(records));
}

} // namespace ctlpool::report
