#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/cached/search/branching.hpp"
#include "engine/cached/state/state_table.hpp"

namespace ctlpool::engine::cached {

/// What a shallow search is sparing with. A preemption is a switch away from a thread that could
/// have gone on.
enum class Cost : std::uint8_t { preemptions, switches };

/// Visits the states that a schedule of bounded cost reaches. Most bugs need very few preemptions,
/// and depth-first order alone can pass millions of states before it comes to them.
class ShallowSearch {
public:
  using Filter = std::function<bool(const Halt&)>;

  /// A halt that is not `wanted` is a dead end.
  ShallowSearch(Stepper& stepper, std::size_t most_bytes, Cost cost, Filter wanted);

  void restart(int bound);
  Pause run(std::uint64_t steps);

  [[nodiscard]] const Finding& finding() const { return finding_; }
  /// Whether the bound has kept the search from any transition.
  [[nodiscard]] bool was_confined() const { return confined_; }
  [[nodiscard]] std::uint64_t states() const { return best_allowance_.size(); }

private:
  struct Visit {
    Branching branching;
    int allowance;
    int last_thread;
    bool switch_is_free;
  };

  void enter(int last_thread, int allowance);

  Stepper& stepper_;
  StateTable best_allowance_;
  Cost cost_;
  Filter wanted_;
  std::vector<Visit> path_;
  Finding finding_;
  bool confined_ = false;
};

} // namespace ctlpool::engine::cached
