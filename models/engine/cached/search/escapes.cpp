#include "engine/cached/search/escapes.hpp"

#include <vector>

#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

Escapes::Answer Escapes::from_here(Stepper& stepper) {
  constexpr std::size_t most_states = 2'000'000;
  struct Visit {
    Branching branching;
    Word state;
  };
  std::unordered_set<Word> seen;
  std::vector<Visit> path;
  while (!stepper.halted() && !stepper.alive().empty() && (path.empty() || !stepper.is_excused())) {
    const Word state = stepper.fingerprint();
    if (escaping_.contains(state)) break;
    if (seen.size() > most_states) return Answer::too_many_states;
    if (seen.insert(state).second) {
      const ThreadSet threads = stepper.runnable();
      if (stepper.halted()) break;
      // Taking turns ends most runs soon.
      const int next = path.empty() ? 0 : (path.back().branching.thread() + 1) % max_threads;
      path.push_back({{stepper.mark(), threads, next}, state});
    }
    do {
      while (!path.empty() && !path.back().branching.next()) path.pop_back();
      if (path.empty()) return Answer::trapped;
      path.back().branching.step(stepper);
    } while (stepper.was_lucky());
  }
  for (const Visit& visit : path) escaping_.insert(visit.state);
  return Answer::escapes;
}

} // namespace ctlpool::engine::cached
