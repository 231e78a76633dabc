#pragma once

#include "ctlpool/shim.hpp"

namespace ctlpool {

/// One thread's place in the pool. It is also a lock, held while a task runs, so that whoever gets
/// it knows that the worker is idle. The lock is not reentrant: a task that calls shutdown() must
/// not take its own worker for an idle one.
template <class Shim> class Worker {
public:
  void lock() { state_.await_and_set(unlocked, locked); }
  bool try_lock() { return state_.compare_and_set(unlocked, locked); }
  void unlock() { state_.store(unlocked); }
  [[nodiscard]] bool is_locked() const { return state_.load() != unlocked; }

  void interrupt_if_started() {
    if (state_.load() != not_started && !thread->is_interrupted()) thread->interrupt();
  }

  typename Shim::Thread* thread = nullptr; // alive as long as the worker is in the pool's list
  Task first_task;
  typename Shim::Counter completed_tasks{0};

private:
  static constexpr int not_started = -1; // keeps interrupts away until run_worker unlocks
  static constexpr int unlocked = 0;
  static constexpr int locked = 1;

  typename Shim::template Atomic<int> state_{not_started};
};

} // namespace ctlpool
