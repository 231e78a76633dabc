#pragma once

#include <cstdint>
#include <mutex>

#include "ctlpool/native/parker.hpp"
#include "ctlpool/native/primitives.hpp"
#include "ctlpool/native/spin_credit.hpp"
#include "ctlpool/native/system.hpp"
#include "ctlpool/native/thread.hpp"
#include "ctlpool/shim.hpp"

namespace ctlpool {

/// The shim for real threads. All of the executor's spinning happens here, within the bounds that
/// `Bounds` sets.
template <class Bounds> struct BasicNativeShim {
  using Spinning = Bounds;
  template <class T> using Atomic = native::Atomic<T, Spinning>;
  using Counter = native::Counter<>;
  using Mutex = native::Mutex<Spinning>;
  using RecursiveMutex = std::recursive_mutex; // a hook may hold it for long
  using Condition = native::Condition<BasicNativeShim>;
  using Thread = native::Thread<BasicNativeShim>;
  using ThreadGroup = native::ThreadGroup<BasicNativeShim>;
  using Deadline = native::Deadline;
  using Platform = typename native::System<Bounds>::template Platform<Thread>;

  static Deadline deadline_after(Duration time) {
    if (time == forever) return native::never;
    if (time.count() <= 0) return Deadline::min();
    const Deadline now = native::Clock::now();
    return time < native::never - now ? now + time : native::never;
  }

  static bool has_passed(Deadline deadline) {
    return deadline != native::never && deadline <= native::Clock::now();
  }

  /// Each thread draws ids from a block of its own, so that producers share no counter.
  static TaskId unique_id() {
    constexpr std::uint64_t block = 1 << 16;
    thread_local std::uint64_t next = 0;
    if (next % block == 0) next = ++native::numbers<Bounds>().id_blocks_drawn * block;
    return TaskId{next++};
  }

  // What native::Parker, native::Condition and native::FifoQueue need besides.
  using Primitives = BasicNativeShim;
  using Semaphore = native::Semaphore<Spinning>;
  static native::Parker<BasicNativeShim>& current_parker() { return Thread::current().parker_; }
  template <class Ready> static bool spin_until(Ready ready) {
    return native::yield_until<Spinning>(ready);
  }
  template <class Look> static native::Traffic watch(Look look) {
    return native::watch<Spinning>(look);
  }
};

struct NativeShim : BasicNativeShim<native::DefaultSpinning> {};

} // namespace ctlpool
