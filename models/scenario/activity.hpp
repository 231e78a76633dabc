#pragma once

#include <cstdint>

namespace ctlpool::scenario {

/// What a thread is in the middle of, as far as that decides a task's fate or explains a hang.
enum class Activity : std::uint8_t {
  nothing_special,
  rejecting, // inside the rejection handler
  removing,
  returning, // destroying the tasks that shutdown_now returned
  getting,
  prestarting,
  taking_completed,
  cancelling,
  purging,
  stopping, // in shutdown_now
  closing,
  resting,
  invoking,
  awaiting_time, // in `sleep`, or in an `await` with a time-out
  awaiting_stop,
};

/// Tells the witness why this thread may be destroying tasks, or what it waits for.
template <class Witness> class Doing {
public:
  explicit Doing(Activity activity, const void* task = nullptr)
      : outer_(Witness()->enter(activity, task)) {}
  Doing(const Doing&) = delete;
  Doing& operator=(const Doing&) = delete;
  ~Doing() { Witness()->enter(outer_, nullptr); }

private:
  Activity outer_;
};

} // namespace ctlpool::scenario
