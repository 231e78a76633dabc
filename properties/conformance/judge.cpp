#include "properties/conformance/judge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "properties/conformance/results.hpp"
#include "scenario/parser.hpp"

namespace ctlpool::conformance {
namespace {

using scenario::Action;
using scenario::Fate;
using scenario::Policy;
using scenario::Property;

Objection breaks(Property property, std::string message, Departures explained_by = {}) {
  return {std::string(name_of(property)), std::move(message), explained_by};
}

Departures only(Departure departure) { return Departures().set(index_of(departure)); }

bool is_dropped(std::optional<Fate> fate) {
  return fate == Fate::discarded || fate == Fate::returned || fate == Fate::removed;
}

int started_by_prestart_all(std::string_view event) {
  constexpr std::string_view step = "prestart_all: ";
  int started = 0;
  if (event.starts_with(step)) std::from_chars(event.begin() + step.size(), event.end(), started);
  return started;
}

bool holds(const Names& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

} // namespace

Judge::Judge(const Race& race, const NewPool& pool)
    : race_(race), pool_(pool), highest_core_(pool.core), highest_max_(pool.max) {
  for (const auto* scripts : {&race.scenario.clients, &race.scenario.tasks}) {
    for (const scenario::Script& script : *scripts)
      all_steps_.insert(all_steps_.end(), script.steps.begin(), script.steps.end());
  }
  for (const scenario::Step& step : all_steps_) {
    if (step.action == Action::set_core) highest_core_ = std::max(highest_core_, step.argument);
    if (step.action == Action::set_max) highest_max_ = std::max(highest_max_, step.argument);
  }
}

bool Judge::uses(Action action) const {
  return std::ranges::count(all_steps_, action, &scenario::Step::action) > 0;
}

bool Judge::lacked_a_thread() const {
  return std::ranges::any_of(pool_.no_thread, [this](const auto& event) { return saw(event); });
}

bool Judge::refused_any() const {
  return std::ranges::any_of(events_, [](const auto& e) { return e.starts_with("refused "); });
}

bool Judge::was_returned(const std::string& task) const {
  return std::ranges::any_of(events_, [&](const std::string& event) {
    return event.starts_with("shutdown_now:") &&
           (event + " ").find(" " + task + " ") != std::string::npos;
  });
}

/// The steps that have handed a task to the pool, once every script that began has ended.
std::vector<scenario::Step> Judge::handovers() const {
  std::vector<scenario::Step> found;
  const auto collect = [&](const scenario::Script& script) {
    for (const scenario::Step& step : script.steps) {
      if (step.action == Action::raise) break;
      if (step.action <= Action::submit) found.push_back(step);
    }
  };
  for (const scenario::Script& client : race_.scenario.clients) collect(client);
  for (const scenario::Script& task : race_.scenario.tasks) {
    if (saw("start " + task.name)) collect(task);
  }
  return found;
}

std::optional<Fate> Judge::fate_of(const std::string& task) const {
  if (saw("start " + task)) {
    if (!saw("before " + task)) return Fate::caller_ran;
    return saw("threw " + task) ? Fate::threw : Fate::ran;
  }
  if (saw("cancel " + task + ": true") || saw("cancel_interrupt " + task + ": true"))
    return Fate::cancelled;
  return fate_if_dropped(task);
}

std::optional<Fate> Judge::fate_if_dropped(const std::string& task) const {
  const bool refused = saw("refused " + task);
  if (was_returned(task)) return Fate::returned;
  if (saw("remove " + task + ": true")) return Fate::removed;
  if (refused && pool_.policy == Policy::abort) return Fate::rejected;
  if (holds(last_.queue, task)) return std::nullopt;
  if (refused || (pool_.policy == Policy::discard_oldest && refused_any())) return Fate::discarded;
  return std::nullopt;
}

scenario::Outcome Judge::outcome() const {
  scenario::Outcome outcome;
  for (const scenario::Step& step : handovers()) {
    const std::string& task = race_.scenario.tasks.at(step.argument).name;
    outcome[task] = fate_of(task).value_or(Fate::none);
  }
  return outcome;
}

/// From outside one cannot tell whether a cancel came before its task was dropped, or after.
bool Judge::is_possible(const scenario::Outcome& ending) const {
  const auto is_alike = [this](const auto& seen, const auto& known) {
    return seen == known || (seen.first == known.first && seen.second == Fate::cancelled &&
                             fate_if_dropped(seen.first) == known.second);
  };
  return std::ranges::any_of(race_.outcomes, [&](const scenario::Outcome& known) {
    return std::ranges::equal(ending, known, is_alike);
  });
}

std::optional<Objection> Judge::note(const Rest& rest) {
  const bool goes_back = (last_.is_terminated() && !rest.is_terminated()) ||
                         (last_.is_terminating() && rest.is_running());
  if (goes_back)
    return breaks(Property::ctl_transitions,
                  fmt::format("the pool went from {} to {}", last_.state, rest.state));
  last_ = rest;
  events_.insert(rest.events.begin(), rest.events.end());
  if (rest.active > highest_max_)
    return breaks(Property::worker_count, fmt::format("{} workers are active, and the limit is {}",
                                                      rest.active, highest_max_));
  if (saw("terminated")) {
    for (const auto& [thread, point] : rest.paused) {
      if (point == "before" || point == "after")
        return breaks(Property::termination, thread + " still has a task after termination");
    }
  }
  for (const std::string& event : rest.events) {
    if (event.ends_with(": overflow"))
      return breaks(Property::no_livelock, "the rejection handler calls itself without end",
                    only(Departure::discard_oldest_recurses));
    if (started_by_prestart_all(event) > highest_core_)
      return breaks(Property::worker_count, event + " is more than the core size",
                    only(Departure::prestart_without_end));
  }
  return std::nullopt;
}

Departures Judge::explain_hang() const {
  if (pool_.policy == Policy::discard_oldest && refused_any() && last_.is_terminating() &&
      last_.active == 0 && last_.workers > 0)
    return only(Departure::discard_oldest_without_terminate);
  for (const scenario::Step& step : all_steps_) {
    if (step.action != Action::get) continue;
    const std::string& task = race_.scenario.tasks.at(step.argument).name;
    const std::optional<Fate> fate = fate_of(task);
    if (is_dropped(fate) && !holds(last_.done, task)) return only(Departure::dropped_future_hangs);
  }
  return {};
}

std::optional<Objection> Judge::at_rest() const {
  if (!last_.queue.empty() && (last_.workers == 0 || last_.active < last_.workers)) {
    const Departure known = !lacked_a_thread() ? Departure::rollback_strands_task
                            : saw("uncaught")  ? Departure::no_stand_in
                                               : Departure::accepts_without_thread;
    const bool as_in_jdk = last_.workers == 0 && (lacked_a_thread() || !last_.is_running());
    return breaks(Property::no_stranded_task,
                  fmt::format("{} is still queued, and no worker will take it", last_.queue[0]),
                  as_in_jdk && !last_.is_terminated() ? only(known) : Departures());
  }
  for (const scenario::Script& client : race_.scenario.clients) {
    if (saw("finished " + client.name)) continue;
    const bool should_end = last_.is_terminating() && last_.active == 0;
    return breaks(should_end ? Property::termination : Property::no_deadlock,
                  fmt::format("{} waits for ever; the pool is {}, with {} workers", client.name,
                              last_.state, last_.workers),
                  explain_hang());
  }
  if (last_.workers > highest_max_)
    return breaks(
        Property::worker_count,
        fmt::format("the pool has {} workers, and the limit is {}", last_.workers, highest_max_));
  const bool core_may_go = pool_.core_timeout || uses(Action::core_timeout) ||
                           uses(Action::set_core) || lacked_a_thread() || !last_.is_running();
  if (!core_may_go && last_.workers < std::min(pool_.core, last_.largest))
    return breaks(Property::core_kept,
                  fmt::format("the pool fell to {} workers, below its core of {}", last_.workers,
                              pool_.core));
  return std::nullopt;
}

bool Judge::may_be_interrupted(int task) const {
  const scenario::Script& script = race_.scenario.tasks.at(task);
  // A thread may run one task inside another, or on behalf of a client, and keeps its flag.
  const bool shares_a_thread = pool_.policy == Policy::caller_runs || lacked_a_thread();
  if (shares_a_thread && (uses(Action::interrupt_self) || uses(Action::cancel_interrupt)))
    return true;
  return uses(Action::shutdown_now) || saw("cancel_interrupt " + script.name + ": true") ||
         std::ranges::count(script.steps, Action::interrupt_self, &scenario::Step::action) > 0;
}

std::optional<Objection> Judge::judge_task(const scenario::Step& handover) const {
  const std::string& task = race_.scenario.tasks.at(handover.argument).name;
  const std::optional<Fate> fate = fate_of(task);
  if (!fate) return breaks(Property::task_fate, task + " was accepted, and has been lost");
  const std::size_t fates = events_.count("start " + task) + (was_returned(task) ? 1 : 0) +
                            events_.count("remove " + task + ": true") +
                            (saw("refused " + task) && pool_.policy == Policy::abort ? 1 : 0);
  if (fates > 1) return breaks(Property::task_fate, task + " has met more than one fate");
  if (saw("interrupted " + task) && !may_be_interrupted(handover.argument))
    return breaks(Property::interrupts, task + " was interrupted, and nobody asked for that");
  return std::nullopt;
}

std::optional<Objection> Judge::at_end() const {
  if (std::optional<Objection> objection = at_rest()) return objection;
  if (!last_.is_terminated())
    return breaks(Property::termination,
                  fmt::format("the pool never terminates; it has {} workers, {} of them active",
                              last_.workers, last_.active),
                  explain_hang());
  if (events_.count("terminated") != 1)
    return breaks(Property::termination,
                  fmt::format("the terminated hook ran {} times", events_.count("terminated")));
  const std::vector<scenario::Step> steps = handovers();
  for (const scenario::Step& step : steps) {
    if (std::optional<Objection> objection = judge_task(step)) return objection;
  }
  const scenario::Outcome ending = outcome();
  if (!is_possible(ending)) {
    return Objection{"outcome",
                     fmt::format("{} is none of the {} outcomes that the scenario can have",
                                 scenario::to_toml(ending), race_.outcomes.size())};
  }
  for (const scenario::Step& step : steps) {
    const std::string& task = race_.scenario.tasks.at(step.argument).name;
    const Fate fate = ending.at(task);
    if (step.action != Action::submit || fate == Fate::rejected || holds(last_.done, task))
      continue;
    return breaks(Property::future_completes, "the future of " + task + " never completes",
                  is_dropped(fate) ? only(Departure::dropped_future_hangs) : Departures());
  }
  if (race_.jdk_fails) return std::nullopt; // a departure may change what a step gives
  const std::optional<std::string> wrong = wrong_result(race_.scenario, events_);
  return wrong ? std::optional(breaks(Property::assertions, *wrong)) : std::nullopt;
}

} // namespace ctlpool::conformance
