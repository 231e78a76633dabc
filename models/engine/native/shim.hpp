#pragma once

#include <atomic>
#include <chrono>
#include <mutex>

#include "ctlpool/native_shim.hpp"
#include "engine/hosted_thread.hpp"
#include "engine/model_shim.hpp"
#include "engine/native/host.hpp"

namespace ctlpool::engine::native {

/// The shim for real threads that a checker watches. Its atomics, parker and conditions are the
/// library's own; only the places where a thread sleeps are the engine's.
struct WatchedShim {
  template <class T> class Atomic {
  public:
    explicit Atomic(T value) : value_(value) {}

    [[nodiscard]] T load() const {
      host::disturb();
      return value_.load();
    }
    void store(T value) {
      const Write write;
      value_.store(value);
    }
    bool compare_and_set(T expected, T desired) {
      const Write write;
      return value_.compare_and_set(expected, desired);
    }
    T add(int change) {
      const Write write;
      return value_.add(change);
    }
    void await(T wanted) const {
      const auto is_over = [&] { return value_.load() == wanted; };
      while (load() != wanted) host::block_until(is_over, {.operation = Operation::await});
    }
    void await_and_set(T expected, T desired) {
      while (!compare_and_set(expected, desired)) await(expected);
    }

  private:
    struct Write {
      Write() { host::disturb(); }
      Write(const Write&) = delete;
      Write& operator=(const Write&) = delete;
      ~Write() { host::changed(Operation::await); }
    };

    ctlpool::native::Atomic<T, ctlpool::native::DefaultSpinning> value_;
  };
  using Counter = Atomic<std::uint64_t>;

  using Mutex = host::Mutex;
  struct RecursiveMutex : host::Mutex {
    RecursiveMutex() : host::Mutex(/*recursive=*/true) {}
  };

  using Deadline = host::Deadline;
  static Deadline deadline_after(Duration time) { return NativeShim::deadline_after(time); }
  static bool has_passed(Deadline deadline) { return NativeShim::has_passed(deadline); }
  static TaskId unique_id() { return NativeShim::unique_id(); }

  class Semaphore {
  public:
    void release() {
      host::disturb();
      released_.store(true);
      host::changed(Operation::wait);
    }
    bool acquire(Deadline deadline) {
      host::block_until([this] { return released_.load(); },
                        {.operation = Operation::wait, .deadline = deadline});
      return released_.exchange(false);
    }

  private:
    std::atomic<bool> released_{false};
  };

  struct Host {
    using Flag = ctlpool::native::Parker<WatchedShim>;
    using Group = host::Group;
    static ThreadBody& self() { return host::self(); }
  };
  using Thread = HostedThread<Host>;
  using ThreadGroup = HostedThreadGroup<Host>;

  static Host::Flag& current_parker() { return Thread::current().flag(); }
  template <class Ready> static bool spin_until(Ready ready) { return ready(); }

  struct Condition : ctlpool::native::Condition<WatchedShim> {
    template <class Lock> Wake wait(std::unique_lock<Lock>& lock, Deadline deadline) {
      if (has_passed(deadline) || !host::wakes_spuriously())
        return ctlpool::native::Condition<WatchedShim>::wait(lock, deadline);
      lock.unlock();
      lock.lock();
      return Wake::notified;
    }
  };

  static void await_rest() { host::await_rest(); }
  static bool peek_interrupted() {
    const host::Undisturbed undisturbed;
    return Thread::current().is_interrupted();
  }
  static Duration short_time() { return std::chrono::microseconds(100); }
  using Section = host::Section;
  struct [[maybe_unused]] Collectable {};
};

static_assert(ModelShim<WatchedShim>);

} // namespace ctlpool::engine::native
