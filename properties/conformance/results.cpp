#include "properties/conformance/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

namespace ctlpool::conformance {
namespace {

using scenario::Action;

/// The protocol's result in a scenario's words. An empty one stands for a step with no event.
std::string as_stated(Action action, const std::string& result) {
  if (action == Action::shutdown_now)
    return std::to_string(result.empty() ? 0 : std::ranges::count(result, ' ') + 1);
  if (result.empty()) return action == Action::await ? "true" : "ok";
  if (result == "none") return action == Action::remove ? "false" : "rejected";
  if (result == "value") return "ran";
  return result == "invalid" ? "refused" : result;
}

/// The steps of the scripts that have run, by their text.
std::map<std::string, std::vector<scenario::Step>>
steps_taken(const scenario::Scenario& scenario, const std::multiset<std::string>& events) {
  std::map<std::string, std::vector<scenario::Step>> taken;
  for (const auto* scripts : {&scenario.clients, &scenario.tasks}) {
    for (const scenario::Script& script : *scripts) {
      if (scripts == &scenario.tasks && !events.contains("start " + script.name)) continue;
      for (const scenario::Step& step : script.steps)
        taken[spell_for_port(step, scenario)].push_back(step);
    }
  }
  return taken;
}

} // namespace

std::optional<std::string> beyond_the_protocol(const scenario::Scenario& scenario) {
  if (scenario.pool.queue == scenario::QueueKind::delay) return "timers";
  if (scenario.pool.queue == scenario::QueueKind::priority) return "priorities";
  if (scenario.pool.policy == scenario::Policy::block) return "block policy";
  const scenario::Step* const step = find_step(scenario, [](const scenario::Step& each) {
    return !is_basic(each.action) || is_timed(each) || each.argument < 0;
  });
  if (step != nullptr) return fmt::format("step `{}`", spell_for_port(*step, scenario));
  if (is_open(scenario)) return "open client";
  if (is_extended(scenario)) return "hook that throws at any moment";
  return std::nullopt;
}

std::string spell_for_port(scenario::Step step, const scenario::Scenario& scenario) {
  step.stated = {};
  return spell(step, scenario);
}

std::optional<std::string> wrong_result(const scenario::Scenario& scenario,
                                        const std::multiset<std::string>& events) {
  if (find_step(scenario, [](const scenario::Step& step) { return bool(step.stated); }) == nullptr)
    return std::nullopt;
  for (const auto& [text, steps] : steps_taken(scenario, events)) {
    const std::string prefix = text + ": ";
    std::vector<std::string> results;
    for (const std::string& event : events) {
      if (event.starts_with(prefix)) results.push_back(event.substr(prefix.size()));
    }
    results.resize(std::max(results.size(), steps.size()));
    const Action action = steps[0].action;
    for (std::string& result : results) result = as_stated(action, result);
    for (const scenario::Step& step : steps) {
      const auto was_given = [&](scenario::Answer answer) {
        return answer != scenario::Answer::unstated &&
               std::ranges::count(results, spell(answer, action, scenario)) > 0;
      };
      if (step.stated && std::ranges::none_of(step.stated.any_of, was_given))
        return fmt::format("`{}` gives {}", spell(step, scenario), fmt::join(results, " or "));
    }
  }
  return std::nullopt;
}

} // namespace ctlpool::conformance
