#include "run/execution.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <stdexcept>

#include <fmt/format.h>

#include "engine/cached/cached.hpp"
#include "engine/native/search.hpp"
#include "engine/relacy/search.hpp"
#include "support/stopwatch.hpp"

namespace ctlpool::run {
namespace {

engine::Exploration explore(EngineKind kind, const engine::Program& program,
                            engine::Observer& observer, const engine::Settings& settings) {
  using engine::relacy::Scheduler;
  switch (kind) {
  case EngineKind::cached: return engine::cached::explore(program, observer, settings);
  case EngineKind::relacy_full:
    return engine::relacy::explore(Scheduler::full, program, observer, settings);
  case EngineKind::relacy_bound:
    return engine::relacy::explore(Scheduler::bound, program, observer, settings);
  case EngineKind::relacy_random:
    return engine::relacy::explore(Scheduler::random, program, observer, settings);
  case EngineKind::native: return engine::native::explore(program, observer, settings);
  }
  throw std::logic_error("no such engine");
}

Property property_of(const engine::Fault& fault) {
  switch (fault.kind) {
  case engine::FaultKind::observed: return static_cast<Property>(fault.code);
  case engine::FaultKind::deadlock: return Property::no_deadlock;
  case engine::FaultKind::livelock: return Property::no_livelock;
  case engine::FaultKind::data_race: return Property::no_data_race;
  case engine::FaultKind::use_after_free: return Property::no_use_after_free;
  case engine::FaultKind::leak: return Property::no_leak;
  case engine::FaultKind::unmodelled:
  case engine::FaultKind::crash: return Property::no_crash;
  case engine::FaultKind::uninitialised_read: return Property::no_uninitialised_read;
  }
  throw std::logic_error("no such fault");
}

bool is_unmodelled(const std::optional<engine::Fault>& fault) {
  return fault && fault->kind == engine::FaultKind::unmodelled;
}

Verdict verdict_of(const engine::Exploration& exploration) {
  if (is_unmodelled(exploration.fault)) return Verdict::incomplete;
  if (exploration.fault) return Verdict::violated;
  if (exploration.coverage == engine::Coverage::every_schedule) return Verdict::verified;
  return exploration.coverage == engine::Coverage::as_asked ? Verdict::bounded
                                                            : Verdict::incomplete;
}

std::string phrase_of(engine::Remark remark, const trace::Tracer& tracer) {
  std::string& phrase = remark.phrase;
  const std::size_t gap = phrase.find("{}");
  if (gap == std::string::npos) return phrase;
  const std::string place = tracer.describe_place(remark.place);
  return phrase.replace(gap, 2, place.empty() ? "" : " (" + place + ")");
}

trace::Violation violation_of(const engine::Fault& fault, const trace::Tracer& tracer,
                              engine::Schedule schedule) {
  trace::Violation violation{
      .property = property_of(fault), .message = fault.message, .schedule = std::move(schedule)};
  tracer.explain(fault.parties, violation);
  return violation;
}

/// The thread that came to what cannot be modelled has done no wrong.
void take_as_a_limit(trace::Violation way, Result& result) {
  result.limit = way.message;
  for (trace::Participant& party : way.participants) {
    party.doing = "comes to it";
    if (!party.frames.empty())
      result.limit += fmt::format(
          " ({}:{})", std::filesystem::path(party.frames.back().file).filename().string(),
          party.frames.back().line);
  }
  result.way_to_limit = std::move(way);
}

} // namespace

Result Execution::check(EngineKind engine, const engine::Settings& settings,
                        const OutcomeNamer& name_outcome) const {
  const support::Stopwatch stopwatch;
  const engine::Exploration found = explore(engine, program, observer, settings);
  Result result{.scenario = {},
                .variant = {},
                .engine = engine,
                .verdict = verdict_of(found),
                .states = found.states,
                .transitions = found.transitions,
                .limit =
                    found.limit ? phrase_of({found.limit->phrase, found.limit->place}, tracer) : "",
                .limit_kind = found.limit ? found.limit->kind : engine::Limit::Kind::other,
                .notes = found.notes};
  if (found.advice) result.notes.push_back(phrase_of(*found.advice, tracer));
  if (name_outcome)
    std::ranges::transform(found.outcomes, std::back_inserter(result.outcomes), name_outcome);
  std::ranges::sort(result.outcomes);
  if (is_unmodelled(found.fault))
    take_as_a_limit(violation_of(*found.fault, tracer, found.schedule), result);
  else if (found.fault) result.violation = violation_of(*found.fault, tracer, found.schedule);
  result.seconds = stopwatch.seconds();
  return result;
}

Replay Execution::replay(const engine::Schedule& schedule) const {
  const engine::cached::Replay found = engine::cached::replay(program, observer, schedule);
  Replay replay{.moves_made = found.moves_made, .misfit = found.misfit, .possible = found.possible};
  if (is_unmodelled(found.fault)) replay.misfit = "it reaches " + found.fault->message;
  if (found.fault && !is_unmodelled(found.fault))
    replay.violation = violation_of(*found.fault, tracer, schedule);
  else replay.trace = tracer.steps();
  return replay;
}

} // namespace ctlpool::run
