#include "properties/programs/comparison.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "properties/programs/source.hpp"
#include "scenario/property.hpp"
#include "support/region.hpp"
#include "support/system.hpp"

namespace ctlpool::oracle {
namespace {

constexpr unsigned seconds_for_a_case = 180;

std::optional<Fault> kind_of(const engine::Fault& fault) {
  switch (fault.kind) {
  case engine::FaultKind::deadlock: return Fault::deadlock;
  case engine::FaultKind::livelock: return Fault::livelock;
  case engine::FaultKind::data_race: return Fault::race;
  case engine::FaultKind::use_after_free: return Fault::use_after_free;
  case engine::FaultKind::leak: return Fault::leak;
  case engine::FaultKind::observed:
    if (fault.code == static_cast<int>(scenario::Property::assertions)) return Fault::assertion;
    return std::nullopt;
  default: return std::nullopt;
  }
}

std::string summary_of(const Verdict& verdict) {
  std::string faults;
  for (const Fault fault : verdict.faults)
    faults += fmt::format("{}{}", faults.empty() ? "" : ", ", name_of(fault));
  return faults.empty() ? "no fault" : faults;
}

std::optional<Disagreement> compare_final_states(const Verdict& expected,
                                                 const engine::Exploration& found) {
  std::set<FinalState> reached;
  for (const engine::Outcome& outcome : found.outcomes) {
    FinalState state{};
    std::copy_n(outcome.begin(), state.size(), state.begin());
    reached.insert(state);
  }
  std::vector<FinalState> disputed;
  std::ranges::set_symmetric_difference(reached, expected.final_states,
                                        std::back_inserter(disputed));
  if (disputed.empty()) return std::nullopt;
  return Disagreement{.account = fmt::format("the checker {} the final state {}",
                                             reached.contains(disputed[0]) ? "invents" : "misses",
                                             to_string(disputed[0])),
                      .disputed = disputed[0]};
}

std::optional<Disagreement> judge(const Verdict& expected, const engine::Exploration& found) {
  std::string answer = "verified";
  if (found.fault) {
    const std::optional<Fault> kind = kind_of(*found.fault);
    const bool hides_worse = kind == Fault::leak && expected.faults.size() > 1;
    if (kind && expected.faults.contains(*kind) && !hides_worse) return std::nullopt;
    answer = found.fault->message;
  } else if (found.coverage != engine::Coverage::every_schedule) {
    answer = "stopped by " + found.limit.value_or(engine::Limit{"nothing"}).phrase;
  } else if (expected.faults.empty()) {
    return compare_final_states(expected, found);
  }
  return Disagreement{.account = fmt::format("the interpreter finds {}, and the checker says: {}",
                                             summary_of(expected), answer)};
}

/// What the child process leaves for its parent.
struct Report {
  std::size_t index;
  Way way;
  std::array<char, 512> account;
  std::optional<FinalState> disputed;
};

void check_all(std::span<const Case> cases, const Checker& checker, std::span<const Way> ways,
               Report& report) {
  for (; report.index < cases.size(); ++report.index) {
    alarm(seconds_for_a_case);
    const Case& tested = cases[report.index];
    Split split;
    for (const Way way : ways) {
      report.way = way;
      const engine::Exploration found =
          checker.check(static_cast<int>(report.index), tested.program, way, split);
      if (const std::optional<Disagreement> disagreement = judge(tested.expected, found)) {
        report.disputed = disagreement->disputed;
        throw std::runtime_error(disagreement->account);
      }
      // By then the search has mostly stopped starting over, and each start costs a fork.
      if (way == Way::whole)
        split = {found.transitions / 3, 1 + static_cast<int>(tested.expected.states % 32)};
    }
  }
}

} // namespace

std::optional<Disagreement> compare(std::span<const Case> cases, std::size_t first,
                                    const std::filesystem::path& module, Route route,
                                    std::span<const Way> ways) {
  const support::Region shared(sizeof(Report), support::Sharing::with_children);
  Report& report = *new (shared.as<void>()) Report{first, Way::whole, {}, {}};
  const pid_t child = support::fork_tied();
  if (child == 0) {
    try {
      check_all(cases, Checker(module, route), ways, report);
    } catch (const std::exception& error) {
      std::strncpy(report.account.data(), error.what(), report.account.size() - 1);
    }
    _exit(0);
  }
  const int status = support::wait_for(child);
  if (report.index == cases.size()) return std::nullopt;
  const std::string account = report.account[0] != 0
                                  ? report.account.data()
                                  : fmt::format("the checker dies with wait status {}", status);
  return Disagreement{report.index, report.way, account, report.disputed};
}

} // namespace ctlpool::oracle
