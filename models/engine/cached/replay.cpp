#include "engine/cached/replay.hpp"

#include <algorithm>
#include <unordered_set>

#include "engine/cached/fingerprint.hpp"

namespace ctlpool::engine::cached {
namespace {

/// Runs the threads in turn until a state comes back. Inside a trap, one must.
void go_round(Machine& machine) {
  Fingerprinter fingerprinter(machine);
  std::unordered_set<Word> seen;
  for (int next = 0; seen.insert(fingerprinter.take()).second;) {
    const ThreadSet threads = machine.runnable();
    if (threads.empty()) return;
    Transition transition{.thread = threads.first_from(next)};
    if (!machine.step(transition)) return;
    next = (transition.thread + 1) % max_threads;
  }
}

/// Makes the move, or says why it cannot be made.
std::string make(Machine& machine, const Move& move) {
  if (move.thread < 0 || move.thread >= max_threads || !machine.alive().has(move.thread))
    return "its thread does not exist";
  if (machine.thread(move.thread).pending.operation != move.operation)
    return "its thread is about to do something else";
  if (!machine.runnable().has(move.thread)) return machine.halted() ? "" : "its thread is blocked";
  if (move.choices.size() > Choices::capacity) return "it makes too many choices";

  Transition transition{.thread = move.thread};
  Choices& choices = transition.choices;
  for (const int answer : move.choices)
    choices.answers.at(choices.given++) = static_cast<std::uint8_t>(answer);
  if (!machine.step(transition)) return "";
  bool fits = choices.met == choices.given;
  for (std::size_t index = 0; fits && index < choices.met; ++index)
    fits = move.choices[index] >= 0 && move.choices[index] < choices.counts.at(index);
  return fits ? "" : "it meets other choices than it did";
}

Replayed follow_once(Machine& machine, const Schedule& schedule, const RunMode& mode) {
  machine.reset(mode);
  Replayed replayed;
  for (const Move& move : schedule) {
    replayed.misfit = make(machine, move);
    if (!replayed.misfit.empty()) return replayed;
    ++replayed.moves_made;
    if (machine.halted()) break;
  }
  if (!machine.halted()) machine.runnable(); // which notices a hang
  if (machine.halted()) replayed.halt = machine.halt();
  return replayed;
}

/// Visits all states after the present one. False as soon as a run ends or halts, or there are too
/// many states to tell.
bool is_trapped(Machine& machine) {
  constexpr std::size_t most_states = 2'000'000;
  Fingerprinter fingerprinter(machine);
  std::unordered_set<Word> seen;
  std::vector<Branching> path;
  for (;;) {
    if (machine.alive().empty() || seen.size() > most_states) return false;
    if (seen.insert(fingerprinter.take()).second) {
      const ThreadSet threads = machine.runnable();
      if (machine.halted()) return false;
      path.emplace_back(machine.mark(), threads);
    }
    while (!path.empty() && !path.back().advance()) path.pop_back();
    if (path.empty()) return true;
    if (!path.back().take(machine)) return false;
  }
}

} // namespace

Schedule schedule_of(Machine& machine, const Finding& finding) {
  Schedule schedule;
  machine.reset({.record = &schedule});
  for (Transition transition : finding.path) {
    if (!machine.step(transition)) break;
  }
  if (finding.halt.fault && finding.halt.fault->kind == FaultKind::livelock) go_round(machine);
  machine.reset();
  return schedule;
}

Replayed follow(Machine& machine, const Schedule& schedule) {
  Replayed replayed = follow_once(machine, schedule, {.unreduced = true, .traced = true});
  if (!replayed.halt || replayed.halt->address == 0) return replayed;
  // Now that the memory at fault is known, a second run can keep the call stacks of its uses.
  return follow_once(machine, schedule,
                     {.unreduced = true, .traced = true, .watched = replayed.halt->address});
}

bool ends_in_livelock(Machine& machine, const Schedule& schedule) {
  for (;;) {
    const std::uint64_t version = machine.facts().version();
    follow_once(machine, schedule, {.unreduced = true});
    machine.set_mode(
        {}); // the states of a search: unreduced, threads that are about to end pile up
    const bool trapped = !machine.halted() && is_trapped(machine);
    // A fingerprint leaves out what the facts say that nothing reads.
    if (machine.facts().version() == version) return trapped;
  }
}

} // namespace ctlpool::engine::cached
