#pragma once

#include <optional>
#include <set>
#include <string>

#include "properties/conformance/finding.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::conformance {

/// A scenario, and all that the checker found can come of it.
struct Race {
  scenario::Scenario scenario;
  std::set<scenario::Outcome> outcomes{};
  bool jdk_fails = false; // the JDK's algorithm is allowed, and breaks a property here
};

/// Why one run of a scenario is wrong.
struct Objection {
  std::string kind; // a property's name, or "outcome"
  std::string message;
  Departures explained_by{};
};

/// Follows one run of a scenario from the outside, and holds it to what can be seen from there.
class Judge {
public:
  Judge(const Race& race, const NewPool& pool);

  /// For every answer.
  std::optional<Objection> note(const Rest& rest);
  /// For when no thread can go on by itself.
  [[nodiscard]] std::optional<Objection> at_rest() const;
  /// For when that is so after a shutdown.
  [[nodiscard]] std::optional<Objection> at_end() const;

private:
  [[nodiscard]] bool saw(const std::string& event) const { return events_.contains(event); }
  [[nodiscard]] bool uses(scenario::Action action) const;
  [[nodiscard]] bool lacked_a_thread() const;
  [[nodiscard]] bool refused_any() const;
  [[nodiscard]] bool was_returned(const std::string& task) const;
  [[nodiscard]] std::optional<scenario::Fate> fate_of(const std::string& task) const;
  [[nodiscard]] std::optional<scenario::Fate> fate_if_dropped(const std::string& task) const;
  [[nodiscard]] scenario::Outcome outcome() const;
  [[nodiscard]] bool is_possible(const scenario::Outcome& ending) const;
  [[nodiscard]] std::vector<scenario::Step> handovers() const;
  [[nodiscard]] Departures explain_hang() const;
  [[nodiscard]] std::optional<Objection> judge_task(const scenario::Step& handover) const;
  [[nodiscard]] bool may_be_interrupted(int task) const;

  const Race& race_;
  const NewPool& pool_;
  std::vector<scenario::Step> all_steps_;
  int highest_core_;
  int highest_max_;
  std::multiset<std::string> events_;
  Rest last_;
};

} // namespace ctlpool::conformance
