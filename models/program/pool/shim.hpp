#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "check/pool/monitored_shim.hpp"
#include "ctlpool/native/exit.hpp"
#include "ctlpool/native/spinning.hpp"
#include "ctlpool/native/system.hpp"
#include "engine/cached/abi/program_abi.hpp"
#include "program/pool/threads.hpp"
#include "program/pool/waits.hpp"

// The model's shim for a program: the operations of a scenario's shim, on the program's threads and
// with the program's clock. docs/programs.md says how it differs from the native one.
namespace ctlpool::program {

/// As on real threads, a count orders nothing. Its own worker learns nothing new from it.
class Counter {
public:
  explicit Counter(std::uint64_t value) : value_(value) {}

  [[nodiscard, gnu::always_inline]] std::uint64_t load(Caller caller = {}) const {
    return caller.retires_worker ? value_.load() : value_.load(std::memory_order_relaxed);
  }
  void add(std::uint64_t change) {
    constexpr engine::cached::AtomicAccess access{.kind = engine::cached::AtomicKind::add,
                                                  .size = sizeof change,
                                                  .order = engine::cached::MemoryOrder::relaxed,
                                                  .result_is_unused = true,
                                                  .reveals_nothing = true};
    ctlpool_sched_atomic(&value_, change, 0, std::bit_cast<std::uint64_t>(access));
  }

private:
  std::atomic<std::uint64_t> value_;
};

using SystemsPlatform = native::System<native::DefaultSpinning>::Platform<Thread>;

inline constexpr bool is_on_linux = !std::is_same_v<SystemsPlatform, PlainPlatform>;

/// A checked program cannot fork.
struct Platform : SystemsPlatform {
  struct Origin : PlainPlatform::Origin {
    [[nodiscard]] static bool is_inherited() { return false; }
  };
  using Callers = std::conditional_t<is_on_linux, program::Callers, PlainPlatform::Callers>;

  static void end_thread_if_inherited(const Origin& /*origin*/) {}

  /// The time that a task's exit() gives the other tasks may run out at any moment.
  template <class Pool> static bool cannot_close(Pool& /*pool*/) {
    return is_on_linux && Thread::current().is_in_a_group() && native::is_inside_exit();
  }
};

struct UnmonitoredShim : Deadlines {
  template <class T> using Atomic = engine::cached::CachedShim::Atomic<T>;
  using Counter = program::Counter;
  using Mutex = program::Mutex<false>;
  using RecursiveMutex = program::Mutex<true>;
  using Condition = program::Condition;
  using Thread = program::Thread;
  using ThreadGroup = program::ThreadGroup;
  using Platform = program::Platform;

  static TaskId unique_id() {
    const TaskId id = engine::cached::CachedShim::unique_id();
    ctlpool_task_identified(id);
    return id;
  }

  struct [[maybe_unused]] Section {};
  /// The program may interrupt a thread whenever it likes, so only the pools' interrupts count.
  static bool peek_interrupted() { return Thread::pending() == Sender::pool; }
};

} // namespace ctlpool::program

struct ctlpool::NativeShim : check::Monitored<program::UnmonitoredShim> {
  class ThreadGroup : public Monitored::ThreadGroup {
  public:
    ThreadGroup() = default;
    ThreadGroup(const ThreadGroup&) = delete;
    ThreadGroup& operator=(const ThreadGroup&) = delete;
    ~ThreadGroup() {
      join_all();
      ctlpool_sched_pool_ends(this);
    }
  };
};
