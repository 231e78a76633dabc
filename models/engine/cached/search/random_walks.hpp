#pragma once

#include <cstdint>
#include <random>

#include "engine/cached/cached.hpp"
#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

/// One run from the start, of at most `most_steps`. Returns its path.
Path walk(Stepper& stepper, WalkPlan plan, std::size_t most_steps);

/// Walks one random plan after another. They prove nothing, but they are cheap, and reach bugs and
/// refute assumptions that the systematic searches come to late.
class RandomWalks {
public:
  RandomWalks(Stepper& stepper, std::uint64_t seed) : stepper_(stepper), random_(seed + 1) {}

  /// Finishes the walk that is under way when the steps run out.
  Pause run(std::uint64_t steps);

  [[nodiscard]] const Finding& finding() const { return finding_; }

private:
  Stepper& stepper_;
  std::minstd_rand random_;
  Finding finding_;
};

} // namespace ctlpool::engine::cached
