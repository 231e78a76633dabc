#include "engine/cached/search/replay.hpp"

#include <algorithm>
#include <unordered_set>

#include "engine/cached/search/escapes.hpp"

namespace ctlpool::engine::cached {
namespace {

/// The first step out of the present state that needs no luck, from thread `first` on.
std::optional<Transition> step_without_luck(Stepper& stepper, int first) {
  const ThreadSet threads = stepper.runnable();
  for (Branching branching(stepper.mark(), threads, first); branching.next();) {
    if (!branching.step(stepper)) break;
    if (!stepper.was_lucky()) return branching.taken();
  }
  return std::nullopt;
}

/// Extends the path, which the stepper has followed, by running the threads in turn until a state
/// comes back. Inside a trap, one must.
void go_round(Stepper& stepper, Path& path) {
  std::unordered_set<Word> seen;
  for (int next = 0; seen.insert(stepper.fingerprint()).second;) {
    const std::optional<Transition> transition = step_without_luck(stepper, next);
    if (!transition) return;
    path.push_back(*transition);
    next = (transition->thread + 1) % max_threads;
  }
}

void follow_path(Stepper& stepper, const Path& path, const RunMode& mode) {
  stepper.reset(mode);
  for (Transition transition : path) {
    if (!stepper.step(transition)) break;
  }
}

/// Makes the move, or says why it cannot be made.
std::string make(Stepper& stepper, const Move& move) {
  if (move.thread < 0 || move.thread >= max_threads || !stepper.alive().has(move.thread))
    return "its thread does not exist";
  if (stepper.pending(move.thread).operation != move.operation)
    return "its thread is about to do something else";
  if (!stepper.runnable().has(move.thread)) return stepper.halted() ? "" : "its thread is blocked";
  if (move.choices.size() > Choices::capacity) return "it makes too many choices";

  Transition transition{.thread = move.thread, .behind = move.behind};
  Choices& choices = transition.choices;
  for (const int answer : move.choices)
    choices.answers.at(choices.given++) = static_cast<std::uint8_t>(answer);
  const bool goes_on = stepper.step(transition);
  if (transition.behind != 0) return "it cannot see the older store that it saw";
  if (!goes_on) return "";
  bool fits = choices.met == choices.given;
  for (std::size_t index = 0; fits && index < choices.met; ++index)
    fits = move.choices[index] >= 0 && move.choices[index] < choices.counts.at(index);
  return fits ? "" : "it meets other choices than it did";
}

Replayed follow_once(Stepper& stepper, const Schedule& schedule, const RunMode& mode) {
  stepper.reset(mode);
  Replayed replayed;
  for (const Move& move : schedule) {
    replayed.misfit = make(stepper, move);
    if (!replayed.misfit.empty()) return replayed;
    ++replayed.moves_made;
    if (stepper.halted()) break;
  }
  if (!stepper.halted()) stepper.runnable(); // which notices a hang
  if (stepper.halted()) replayed.halt = stepper.halt();
  return replayed;
}

} // namespace

void doubt_summaries_on(Stepper& stepper, const Path& path) {
  follow_path(stepper, path, {});
  stepper.doubt_summaries();
}

Schedule schedule_of(Stepper& stepper, const Finding& finding) {
  Schedule schedule;
  Path path = finding.path;
  if (finding.halt.fault && finding.halt.fault->kind == FaultKind::livelock) {
    follow_path(stepper, path, {});
    go_round(stepper, path);
  }
  follow_path(stepper, path, {.record = &schedule});
  stepper.reset();
  return schedule;
}

Replayed follow(Stepper& stepper, const Schedule& schedule) {
  Replayed replayed = follow_once(stepper, schedule, {.unreduced = true, .traced = true});
  const std::optional<std::string> timing = stepper.describe_readings();
  if (!timing) {
    replayed.halt = {.limit = {"a fault that may need times which the clock cannot show: the "
                               "checker follows some calculations with them only roughly"}};
    return replayed;
  }
  // Now that the memory at fault is known, a second run can keep the call stacks of its uses.
  if (replayed.halt && replayed.halt->address != 0)
    replayed = follow_once(stepper, schedule,
                           {.unreduced = true, .traced = true, .watched = replayed.halt->address});
  replayed.timing = *timing;
  return replayed;
}

Fault livelock_at_the_end_of(Stepper& stepper, const Schedule& schedule) {
  struct Stop {
    Word state;
    std::size_t events;
  };
  std::vector<Stop> stops;
  stepper.reset({.unreduced = true, .traced = true});
  for (const Move& move : schedule) {
    if (!make(stepper, move).empty() || stepper.halted()) return livelock();
    stops.push_back({stepper.fingerprint(), stepper.tracing().events()});
  }
  Fault fault = livelock();
  if (stops.empty()) return fault;
  const auto start = std::ranges::find(stops, stops.back().state, &Stop::state);
  ThreadSet spinners;
  for (const Move& move : std::span(schedule).subspan(start + 1 - stops.begin()))
    spinners.add(move.thread);
  for (const int slot : spinners) {
    if (!stepper.alive().has(slot)) continue;
    fault.parties.push_back(
        {.thread = slot, .doing = Doing::spins, .stack = stepper.tracing().stopped_at(slot)});
    if (slot == schedule[start + 1 - stops.begin()].thread)
      fault.parties.back().events_before = start->events;
  }
  return fault;
}

bool ends_in_livelock(Stepper& stepper, const Schedule& schedule) {
  for (;;) {
    stepper.doubt_livelocks();
    const std::uint64_t version = stepper.assumptions_version();
    follow_once(stepper, schedule, {.unreduced = true});
    stepper.set_mode({}); // unreduced, threads that are about to end would pile up
    stepper.timeline().doubt_haste(false);
    const bool trapped =
        !stepper.halted() && Escapes().from_here(stepper) == Escapes::Answer::trapped;
    stepper.timeline().doubt_haste(true);
    // A fingerprint leaves out what the search assumes that nothing reads.
    if (stepper.assumptions_version() == version) return trapped;
  }
}

} // namespace ctlpool::engine::cached
