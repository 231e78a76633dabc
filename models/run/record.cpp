#include "run/record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "scenario/parser.hpp"

namespace ctlpool::run {
namespace {

bool fits(const scenario::Outcome& outcome, const scenario::Outcome& wanted) {
  return std::ranges::all_of(wanted, [&](const auto& task) {
    const auto found = outcome.find(task.first);
    return (found == outcome.end() ? scenario::Fate::none : found->second) == task.second;
  });
}

std::string unseen_outcomes(const Result& result, const scenario::Expectation& expect) {
  std::vector<scenario::Outcome> outcomes = result.outcomes;
  for (const auto& [task, fates] : result.fates.value_or(scenario::Fates())) {
    for (const scenario::Fate fate : fates) outcomes.push_back({{task, fate}});
  }
  std::vector<std::string> unseen;
  for (const scenario::Outcome& wanted : expect.reaches) {
    if (std::ranges::none_of(outcomes, [&](const auto& seen) { return fits(seen, wanted); }))
      unseen.push_back(scenario::to_toml(wanted));
  }
  return fmt::to_string(fmt::join(unseen, " or "));
}

/// Empty if the finished search came out as expected.
std::string fault_in(Result& result, const scenario::Expectation& expect) {
  const std::string wanted =
      expect.violated ? fmt::format("expected a violation of {}, but ", name_of(*expect.violated))
                      : "";
  if (result.verdict == Verdict::violated) {
    const trace::Violation& violation = result.violation.value();
    if (violation.property == expect.violated) return {};
    return fmt::format("{}{} is violated: {}", wanted, name_of(violation.property),
                       violation.message);
  }
  const bool exhaustive = result.verdict == Verdict::verified;
  if (expect.violated) return wanted + (exhaustive ? "there is none" : "this search found none");
  const std::string unseen = unseen_outcomes(result, expect);
  if (unseen.empty()) return {};
  if (exhaustive) return "no schedule reaches " + unseen;
  // Only a search of every schedule can show that an outcome is out of reach.
  result.notes.push_back("not confirmed: this bounded search did not come upon " + unseen);
  return {};
}

} // namespace

Record judge(Result result, const std::optional<scenario::Expectation>& expect) {
  Record record{std::move(result)};
  if (record.result.verdict == Verdict::incomplete) {
    record.reason = "stopped by " + record.result.limit;
  } else {
    record.reason = fault_in(record.result, expect.value_or(scenario::Expectation{}));
    record.status = record.reason.empty() ? Status::passed : Status::failed;
  }
  return record;
}

int exit_code_of(std::span<const Record> records) {
  Status worst = Status::passed;
  for (const Record& record : records) worst = std::max(worst, record.status);
  if (worst == Status::passed) return exit_passed;
  return worst == Status::failed ? exit_failed : exit_incomplete;
}

} // namespace ctlpool::run
