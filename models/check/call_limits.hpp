#pragma once

#include <vector>

#include "scenario/step.hpp"

namespace ctlpool::check {

/// What the open clients and the faults of one run have done, or the most that they may do.
struct CallLimits {
  struct Call {
    scenario::Step step;
    int task = -1; // or its kind
    bool operator==(const Call&) const = default;
  };

  int count = 0;
  std::vector<Call> calls{}; // each may be made any number of times, up to `count` in all
  int failed_starts = 0;
};

} // namespace ctlpool::check
