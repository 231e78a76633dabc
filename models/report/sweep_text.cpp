#include "report/sweep_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "support/numbers.hpp"

namespace ctlpool::report {
namespace {

constexpr std::string_view columns = "{:>4} {:>11} {:>11} {:>9} {:>10} {:>11} {:>15}\n";

struct Row {
  run::Tally tally;
  std::uint64_t states = 0;
};

} // namespace

void add_cause(std::vector<run::Cause>& causes, const run::Cause& cause) {
  const auto known = std::ranges::find(causes, cause.description, &run::Cause::description);
  if (known == causes.end()) causes.push_back(cause);
  else known->count += cause.count;
}

std::vector<run::Cause> causes_in(std::span<const run::Record> records) {
  std::vector<run::Cause> causes;
  for (const run::Record& record : records) {
    if (!record.result.sweep) continue;
    for (const run::Cause& cause : record.result.sweep->causes) add_cause(causes, cause);
  }
  return causes;
}

std::string causes_text(std::span<const run::Cause> causes) {
  std::string text;
  for (const run::Cause& cause : causes) {
    text += fmt::format("---- {}: {} scenario{}\n", cause.description,
                        support::grouped(cause.count), cause.count == 1 ? "" : "s");
    if (!cause.text.empty())
      text += fmt::format("# {}, the first: {}\n{}", cause.first, cause.message, cause.text);
    text += "\n";
  }
  return text;
}

std::string sweep_text(std::span<const run::Record> records) {
  std::map<std::pair<std::string, int>, Row> rows; // by run and size
  for (const run::Record& record : records) {
    if (!record.result.sweep) continue;
    const run::Tally& batch = *record.result.sweep;
    Row& row = rows[{record.shard.run, batch.size}];
    row.tally.scenarios = batch.scenarios;
    row.tally.set_aside = batch.set_aside;
    row.tally.passed += batch.passed;
    row.tally.violated += batch.violated;
    row.tally.incomplete += batch.incomplete;
    row.states += record.result.states;
  }
  if (rows.empty()) return {};
  std::string text = causes_text(causes_in(records));
  text += fmt::format(columns, "size", "scenarios", "passed", "violated", "incomplete", "set aside",
                      "states");
  for (const auto& [key, row] : rows)
    text += fmt::format(columns, key.second, support::grouped(row.tally.scenarios),
                        support::grouped(row.tally.passed), support::grouped(row.tally.violated),
                        support::grouped(row.tally.incomplete),
                        support::grouped(row.tally.set_aside), support::grouped(row.states));
  return text;
}

} // namespace ctlpool::report
