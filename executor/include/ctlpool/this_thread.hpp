#pragma once

#include <mutex>

#include "ctlpool/errors.hpp"
#include "ctlpool/shim.hpp"

namespace ctlpool::this_thread {

template <class Shim = NativeShim> void interrupt() { Shim::Thread::current().interrupt(); }

template <class Shim = NativeShim> [[nodiscard]] bool is_interrupted() {
  return Shim::Thread::current().is_interrupted();
}

/// Tests the interrupt flag and clears it.
template <class Shim = NativeShim> bool interrupted() { return Shim::Thread::interrupted(); }

/// Waits until `ready()`, which runs under the lock. Returns false if the deadline comes first, and
/// throws Interrupted if an interrupt does.
template <class Shim = NativeShim, class Lock, class Ready>
bool wait_until(typename Shim::Condition& condition, Lock& lock, typename Shim::Deadline deadline,
                Ready ready) {
  while (!ready()) {
    const Wake wake = condition.wait(lock, deadline);
    if (wake == Wake::timed_out) return ready();
    if (wake == Wake::interrupted && interrupted<Shim>()) throw Interrupted();
  }
  return true;
}

/// Throws Interrupted if the thread is interrupted before or during the sleep.
template <class Shim = NativeShim> void sleep_for(Duration time) {
  if (interrupted<Shim>()) throw Interrupted();
  typename Shim::Mutex mutex;
  typename Shim::Condition never_notified;
  std::unique_lock lock(mutex);
  wait_until<Shim>(never_notified, lock, Shim::deadline_after(time), [] { return false; });
}

} // namespace ctlpool::this_thread
