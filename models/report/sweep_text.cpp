#include "report/sweep_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "support/numbers.hpp"

namespace ctlpool::report {
namespace {

constexpr std::string_view columns = "{:>4} {:>11} {:>11} {:>9} {:>10} {:>11} {:>15}\n";

/// How the description of a cause begins if its scenarios were not searched to the end.
constexpr std::string_view unfinished = "incomplete: ";

/// A record of the same model as `batch`, with nothing counted yet.
run::Record blank_like(const run::Record& batch, std::string name) {
  return {.result = {.scenario = std::move(name),
                     .variant = batch.result.variant,
                     .engine = batch.result.engine,
                     .verdict = run::Verdict::verified,
                     .sweep = run::Tally{}},
          .status = run::Status::passed};
}

void count_in(const run::Record& batch, const run::Tally& part, run::Record& size) {
  run::Result& sum = size.result;
  run::Tally& tally = sum.sweep.value();
  tally.size = part.size;
  tally.scenarios = part.scenarios;
  tally.set_aside = part.set_aside;
  tally.passed += part.passed;
  tally.violated += part.violated;
  tally.incomplete += part.incomplete;
  sum.states += batch.result.states;
  sum.transitions += batch.result.transitions;
  sum.seconds += batch.result.seconds;
  sum.ctl_transitions.insert(batch.result.ctl_transitions.begin(),
                             batch.result.ctl_transitions.end());
  std::tie(size.status, sum.verdict) =
      std::max(std::pair(size.status, sum.verdict), std::pair(batch.status, batch.result.verdict));
}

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

std::vector<run::Record> records_by_cause(std::span<const run::Record> records) {
  std::map<std::pair<std::string, run::EngineKind>, std::vector<run::Record>> batches_by_model;
  for (const run::Record& record : records) {
    if (record.result.sweep)
      batches_by_model[{record.result.variant, record.result.engine}].push_back(record);
  }
  std::vector<run::Record> found;
  for (const auto& [model, batches] : batches_by_model) {
    for (const run::Cause& cause : causes_in(batches)) {
      run::Record& record = found.emplace_back(blank_like(batches.front(), cause.description));
      const bool is_unfinished = cause.description.starts_with(unfinished);
      record.status = is_unfinished ? run::Status::incomplete : run::Status::failed;
      record.result.verdict = is_unfinished ? run::Verdict::incomplete : run::Verdict::violated;
      record.result.sweep = run::Tally{.causes = {cause}};
    }
  }
  return found;
}

std::vector<run::Record> records_by_size(std::span<const run::Record> records) {
  struct Size {
    run::Record sum;
    std::uint64_t most_states = 0;
  };
  std::map<std::pair<std::string, int>, Size> sizes; // by run and size
  for (const run::Record& batch : records) {
    if (!batch.result.sweep) continue;
    const run::Tally& part = *batch.result.sweep;
    const Size blank{blank_like(batch, fmt::format("size {}", part.size))};
    Size& size = sizes.try_emplace({batch.shard.run, part.size}, blank).first->second;
    count_in(batch, part, size.sum);
    // Notes differ only in their figures, so the largest batch speaks for the others.
    if (batch.result.states > size.most_states) size.sum.result.notes = batch.result.notes;
    size.most_states = std::max(size.most_states, batch.result.states);
  }
  std::vector<run::Record> sums;
  sums.reserve(sizes.size());
  for (auto& [key, size] : sizes) sums.push_back(std::move(size.sum));
  return sums;
}

std::string sweep_text(std::span<const run::Record> records) {
  const std::vector<run::Record> sizes = records_by_size(records);
  if (sizes.empty()) return {};
  std::string text = causes_text(causes_in(records));
  text += fmt::format(columns, "size", "scenarios", "passed", "violated", "incomplete", "set aside",
                      "states");
  for (const run::Record& size : sizes) {
    const run::Tally& tally = size.result.sweep.value();
    text += fmt::format(columns, tally.size, support::grouped(tally.scenarios),
                        support::grouped(tally.passed), support::grouped(tally.violated),
                        support::grouped(tally.incomplete), support::grouped(tally.set_aside),
                        support::grouped(size.result.states));
  }
  return text;
}

} // namespace ctlpool::report
