#pragma once

#include "ctlpool/errors.hpp"
#include "ctlpool/task.hpp"

// A rejection policy is any callable (Task&, Pool&). It runs on the thread that called execute(),
// under no lock. A task that it neither runs nor moves away is destroyed.
namespace ctlpool {

struct AbortPolicy {
  void operator()(Task& /*task*/, auto& /*pool*/) const { throw RejectedExecution(); }
};

struct CallerRunsPolicy {
  void operator()(Task& task, auto& pool) const {
    if (!pool.is_shutdown()) task();
  }
};

struct DiscardPolicy {
  void operator()(Task& /*task*/, auto& /*pool*/) const {}
};

/// Departure 9: a loop that can give up, where the JDK recurses until its stack overflows.
struct DiscardOldestPolicy {
  void operator()(Task& task, auto& pool) const {
    while (!pool.is_shutdown()) {
      const bool made_room = pool.remove_oldest();
      if (pool.try_execute(task)) return;
      // With nothing older to give way, the new task is the oldest.
      if (!made_room && pool.queue().empty()) return;
    }
  }
};

} // namespace ctlpool
