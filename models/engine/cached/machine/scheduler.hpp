#pragma once

#include <vector>

#include "engine/cached/machine/conditions.hpp"
#include "engine/cached/machine/readiness.hpp"

namespace ctlpool::engine::cached {

/// Says which threads can take a step, and notices when none can.
class Scheduler : Part {
public:
  Scheduler(const Surroundings& around, Observer& observer, const SpuriousEvents& spurious)
      : Part(around), observer_(observer), spurious_(spurious) {}

  /// Empty if the run has ended, or if it hangs, which halts it.
  ThreadSet runnable();
  [[nodiscard]] Readiness readiness(int slot) const;
  /// What each blocked thread waits for.
  [[nodiscard]] std::vector<Party> waiting_threads() const;

private:
  [[nodiscard]] Readiness readiness_to_wake(const Thread& waiter) const;

  Observer& observer_;
  const SpuriousEvents& spurious_;
};

} // namespace ctlpool::engine::cached
