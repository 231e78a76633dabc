#pragma once

#include <cstdint>

namespace ctlpool::check {

/// Why a thread may be about to start workers, and what it has seen so far that entitles it to.
struct Errand {
  enum class Kind : std::uint8_t {
    none,
    handing_over,
    leaving,
    raising_core,
    overtaken, // by a shutdown, while the task that it hands over is still its own
  };

  Kind kind : 3 = Kind::none;
  bool may_queue : 1 = false;
  bool was_refused : 1 = false; // by the queue
  bool has_queued : 1 = false;
  bool tried_a_worker : 1 = false; // if the errand goes on, that was in vain
  bool saw_no_worker : 1 = false;
  bool may_grow : 1 = false; // past the core size, if it hands a task over
  bool may_reject : 1 = false;
  bool is_deciding : 1 = false;     // it has read ctl, and has yet to act on it
  bool core_was_larger : 1 = false; // meanwhile
  bool saw_work : 1 = false;        // in the queue of a pool that is shut down
  bool must_roll_back : 1 = false;  // it has seen that the worker that it reserved is too late
  std::uint8_t unused : 2 = 0;
  std::uint8_t workers_owed = 0; // to the tasks that were queued when it raised the core size
};

} // namespace ctlpool::check
