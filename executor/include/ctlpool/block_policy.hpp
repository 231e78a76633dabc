#pragma once

#include "ctlpool/pool.hpp"

namespace ctlpool {

/// A rejection policy that waits until the pool takes the task. It throws RejectedExecution at a
/// shutdown, at the time-out, or if the pool has no worker and cannot start one; and Interrupted.
///
/// The task enters the queue only through try_execute, whose recheck is what keeps a shutdown from
/// stranding it. Java's idiom, `getQueue().put(task)`, has no such recheck.
class BlockPolicy {
public:
  explicit BlockPolicy(Duration timeout = forever) : timeout_(timeout) {}

  template <class Shim> void operator()(Task& task, BasicPool<Shim>& pool) const {
    // The first in line may be this very thread, further up its stack in the terminated hook.
    if (pool.is_shutdown()) throw RejectedExecution();
    const auto deadline = Shim::deadline_after(timeout_);
    typename detail::WaitingRoom<Shim>::Place place(pool.waiting_room_);
    while (place.await_turn(deadline)) {
      if (!task || pool.try_execute(task)) return;
      const Ctl c = pool.ctl();
      const bool is_hopeless = worker_count_of(c) == 0 && place.failed_to_start_a_thread();
      if (!is_running(c) || is_hopeless || Shim::has_passed(deadline)) break;
      place.offer(task);
      // A worker may have looked for an offer just before ours, and now waits on the queue.
      if (pool.queue().empty()) pool.interrupt_idle_workers();
    }
    throw RejectedExecution();
  }

private:
  Duration timeout_;
};

} // namespace ctlpool
