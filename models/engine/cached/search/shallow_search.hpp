#pragma once

#include <cstdint>
#include <functional>
#include <unordered_set>
#include <vector>

#include "engine/cached/search/branching.hpp"
#include "engine/cached/search/escapes.hpp"
#include "engine/cached/state/state_table.hpp"

namespace ctlpool::engine::cached {

/// What a shallow search is sparing with. A preemption is a switch away from a thread that could
/// have gone on. Where spurious events are unlimited, each after the first counts as one too.
enum class Cost : std::uint8_t { preemptions, switches };

/// Visits the states that a schedule of bounded cost reaches. Most bugs need very few preemptions,
/// and depth-first order alone can pass millions of states before it comes to them.
class ShallowSearch {
public:
  using Filter = std::function<bool(const Halt&)>;

  /// One that gives a verdict must be `thorough`: it also looks ahead for races, and for livelocks.
  enum class Effort : std::uint8_t { quick, thorough };

  /// A halt that is not `wanted` is a dead end.
  ShallowSearch(Stepper& stepper, std::size_t most_bytes, Cost cost, Effort effort, Filter wanted);

  void restart(int bound);
  Pause run(std::uint64_t steps);

  [[nodiscard]] const Finding& finding() const { return finding_; }
  /// Whether the bound has kept the search from any transition.
  [[nodiscard]] bool was_confined() const { return confined_; }
  [[nodiscard]] std::uint64_t states() const { return best_allowance_.size(); }

private:
  struct Visit {
    Branching branching;
    Word key;
    int allowance;
    int last_thread;
    bool switch_is_free;
    bool event_is_free;
  };

  // These return false for a finding.
  bool enter(int last_thread, int allowance, bool event_is_free);
  bool look_beyond(bool closes_a_cycle);
  bool note_halt();

  Stepper& stepper_;
  StateTable best_allowance_;
  Cost cost_;
  Effort effort_;
  Filter wanted_;
  std::vector<Visit> path_;
  std::unordered_multiset<Word> keys_on_path_; // if it is thorough
  Escapes escapes_;
  Finding finding_;
  bool confined_ = false;
};

} // namespace ctlpool::engine::cached
