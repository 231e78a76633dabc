#include "engine/cached/search/replay.hpp"

#include <algorithm>
#include <unordered_set>

namespace ctlpool::engine::cached {
namespace {

/// Runs the threads in turn until a state comes back. Inside a trap, one must.
void go_round(Stepper& stepper) {
  std::unordered_set<Word> seen;
  for (int next = 0; seen.insert(stepper.fingerprint()).second;) {
    const ThreadSet threads = stepper.runnable();
    if (threads.empty()) return;
    Transition transition{.thread = threads.first_from(next)};
    if (!stepper.step(transition)) return;
    next = (transition.thread + 1) % max_threads;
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

  Transition transition{.thread = move.thread};
  Choices& choices = transition.choices;
  for (const int answer : move.choices)
    choices.answers.at(choices.given++) = static_cast<std::uint8_t>(answer);
  if (!stepper.step(transition)) return "";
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

/// Visits all states after the present one. False as soon as a run ends or halts, or there are too
/// many states to tell.
bool is_trapped(Stepper& stepper) {
  constexpr std::size_t most_states = 2'000'000;
  std::unordered_set<Word> seen;
  std::vector<Branching> path;
  for (;;) {
    if (stepper.alive().empty() || seen.size() > most_states) return false;
    if (seen.insert(stepper.fingerprint()).second) {
      const ThreadSet threads = stepper.runnable();
      if (stepper.halted()) return false;
      path.emplace_back(stepper.mark(), threads);
    }
    while (!path.empty() && !path.back().next()) path.pop_back();
    if (path.empty()) return true;
    if (!path.back().step(stepper)) return false;
  }
}

} // namespace

Schedule schedule_of(Stepper& stepper, const Finding& finding) {
  Schedule schedule;
  stepper.reset({.record = &schedule});
  for (Transition transition : finding.path) {
    if (!stepper.step(transition)) break;
  }
  if (finding.halt.fault && finding.halt.fault->kind == FaultKind::livelock) go_round(stepper);
  stepper.reset();
  return schedule;
}

Replayed follow(Stepper& stepper, const Schedule& schedule) {
  Replayed replayed = follow_once(stepper, schedule, {.unreduced = true, .traced = true});
  if (!replayed.halt || replayed.halt->address == 0) return replayed;
  // Now that the memory at fault is known, a second run can keep the call stacks of its uses.
  return follow_once(stepper, schedule,
                     {.unreduced = true, .traced = true, .watched = replayed.halt->address});
}

bool ends_in_livelock(Stepper& stepper, const Schedule& schedule) {
  for (;;) {
    const std::uint64_t version = stepper.assumptions_version();
    follow_once(stepper, schedule, {.unreduced = true});
    stepper.set_mode({}); // unreduced, threads that are about to end would pile up
    const bool trapped = !stepper.halted() && is_trapped(stepper);
    // A fingerprint leaves out what the search assumes that nothing reads.
    if (stepper.assumptions_version() == version) return trapped;
  }
}

} // namespace ctlpool::engine::cached
