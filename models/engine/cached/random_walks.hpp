#pragma once

#include <cstdint>
#include <random>

#include "engine/cached/branching.hpp"

namespace ctlpool::engine::cached {

/// Whole runs with a few preemptions at random places. They prove nothing, but they are cheap, and
/// reach bugs and facts that the systematic searches come to late.
class RandomWalks {
public:
  RandomWalks(Machine& machine, std::uint64_t seed) : machine_(machine), random_(seed + 1) {}

  /// Finishes the walk that is under way when the steps run out.
  Pause run(std::uint64_t steps);

  [[nodiscard]] const Finding& finding() const { return finding_; }

private:
  void walk();

  Machine& machine_;
  std::minstd_rand random_;
  Finding finding_;
};

} // namespace ctlpool::engine::cached
