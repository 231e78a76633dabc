#pragma once

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "ctlpool/ctl.hpp"
#include "ctlpool/native/callers.hpp"
#include "ctlpool/native/cancellation.hpp"
#include "ctlpool/native/exit.hpp"
#include "ctlpool/native/prefetch.hpp"
#include "ctlpool/native/process.hpp"
#include "ctlpool/native/shared_objects.hpp"
#include "ctlpool/native/slabs.hpp"
#include "ctlpool/native/system.hpp"

namespace ctlpool::native {

/// Gives the pool time for the tasks that it has, until a second passes in which none ends. It is
/// not shut down, since a rejection could end the process on another thread, with another status.
template <class Pool> void await_tasks_at_exit(Pool& pool) {
  using namespace std::chrono_literals;
  using Clock = std::chrono::steady_clock;
  if (pool.ctl() >= Ctl::tidying) return; // its terminated hook may hold the lock for ever
  const int exiting = pool.is_own_thread() ? 1 : 0;
  auto now = pool.statistics();
  // Any worker may have a task in hand, even one that does not count as active yet.
  const std::uint64_t owed =
      now.completed_task_count + now.queued_task_count + static_cast<std::uint64_t>(now.pool_size);
  Clock::time_point last_end = Clock::now();
  while (now.completed_task_count < owed && now.pool_size > exiting) {
    const bool looks_idle = now.queued_task_count == 0 && now.active_count <= exiting;
    if (Clock::now() - last_end > (looks_idle ? 20ms : 1s)) return;
    std::this_thread::sleep_for(1ms);
    if (pool.ctl() >= Ctl::tidying) return;
    const std::uint64_t completed = now.completed_task_count;
    now = pool.statistics();
    if (now.completed_task_count != completed) last_end = Clock::now();
  }
}

/// POSIX threads and ELF shared objects. PlainPlatform says what each member is for.
template <class Thread, class Spinning> struct LinuxPlatform {
  using NoCancellation = native::NoCancellation;
  using Origin = native::Origin;
  using Callers = native::Callers<Thread>;
  using Slabs = native::Slabs<Spinning>;

  static void prefetch(const void* start, std::size_t bytes) { native::prefetch(start, bytes); }
  static void prefetch_data(const Task& task, std::size_t bytes) {
    native::prefetch_data(task, bytes);
  }

  /// The thread is all that the child has, and a process exits when its last thread ends.
  static void end_thread_if_inherited(const Origin& origin) {
    if (origin.is_inherited()) std::exit(EXIT_SUCCESS);
  }

  template <class Pool> static bool cannot_close(Pool& pool) {
    if (pool.origin().is_inherited()) return true;
    // exit() runs the destructors of static pools on the thread that called it. If that is a
    // worker, its task never ends, and neither does any task of any pool that waits for it.
    if (!Thread::current().is_in_a_group() || !is_inside_exit()) return false;
    await_tasks_at_exit(pool);
    return true;
  }
};

/// It is more constrained than the primary template, and so takes its place for every type.
template <class Any>
  requires true
struct System<Any> {
  using NoCancellation = native::NoCancellation;
  template <class Thread> using Platform = LinuxPlatform<Thread, Any>;
  template <class T> static T& one_per_process() { return OnePerProcess<T>::get(); }
};

} // namespace ctlpool::native
