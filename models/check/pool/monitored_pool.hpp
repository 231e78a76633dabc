#pragma once

#include <exception>
#include <utility>

#include "check/pool/monitored_queues.hpp"
#include "check/pool/pool_monitor.hpp"
#include "ctlpool/pool.hpp"

// What a monitor gets from a pool's getters, its hooks and its thread factory.
namespace ctlpool::check {

/// `PoolWitness<Shim>(monitor)->event()` tells the monitor, with no other thread in between.
template <class Shim> class PoolWitness {
public:
  explicit PoolWitness(PoolMonitor& monitor) : monitor_(monitor) {}
  PoolMonitor* operator->() const { return &monitor_; }

private:
  PoolMonitor& monitor_;
  [[no_unique_address]] typename Shim::Section section_{};
};

template <class Shim> void look_at(void* argument) {
  PoolView& view = *static_cast<PoolView*>(argument);
  const auto& pool = *static_cast<const BasicPool<Shim>*>(view.pool);
  view.core = pool.core_pool_size();
  view.max = pool.maximum_pool_size();
  view.core_may_time_out = pool.allows_core_thread_time_out();
  // A bug may have wrecked the queue. Then its size is absurd, or the engine ends the look early.
  constexpr std::size_t more_than_a_run_can_queue = std::size_t{1} << 20U;
  view.queue_is_corrupt = true;
  if (pool.queue().size() > more_than_a_run_can_queue) return;
  view.queued = pool.queue().ids();
  view.room = pool.queue().remaining_capacity();
  view.queue_is_corrupt = false;
}

template <class Shim> void read_settings(void* argument) {
  const auto& pool = *static_cast<const BasicPool<Shim>*>(argument);
  static_cast<void>(pool.core_pool_size());
  static_cast<void>(pool.maximum_pool_size());
  static_cast<void>(pool.allows_core_thread_time_out());
  static_cast<void>(pool.keep_alive_time());
  // A program may give a pool no queue. That ends only this peek, and the constructor then throws.
  const bool is_the_librarys = LibraryQueue::is_one(pool.queue());
  PoolMonitor::at(&pool)->watch_queue(&pool.queue(), is_the_librarys);
}

template <class Shim>
void watch(PoolMonitor& monitor, const BasicPool<Shim>* pool, void (*look)(void*) = look_at<Shim>) {
  PoolWitness<Shim>(monitor)->watch(pool, sizeof *pool, read_settings<Shim>, look);
}

/// Makes `hook` call `listen` first.
template <class Shim, class Hook, class Listen>
void listen_to(PoolMonitor& monitor, Hook& hook, Listen listen) {
  if (!hook) {
    hook = listen;
    return;
  }
  hook = [&monitor, listen, inner = std::move(hook)](auto&&... arguments) {
    listen(arguments...);
    try {
      inner(arguments...);
    } catch (...) {
      PoolWitness<Shim>(monitor)->hook_throws();
      throw;
    }
  };
}

/// The JDK's workers end interrupted on nearly every shutdown, which would hide all else that a
/// search can find in its algorithm. So its variants say that they do, and only the race
/// interrupt-outlives-worker holds that against them.
template <class Shim> void check_no_interrupt_is_left(PoolMonitor& monitor) {
  if constexpr (!requires { BasicPool<Shim>::leaves_interrupts_set; })
    PoolWitness<Shim>(monitor)->runs_outside_tasks(Shim::peek_interrupted());
}

/// What a thread factory is to be given in place of `body`.
template <class Shim> Task monitored_worker(PoolMonitor& monitor, Task body) {
  return [&monitor, body = std::move(body)]() mutable {
    PoolWitness<Shim>(monitor)->worker_begins();
    try {
      body();
    } catch (...) { // a program has called pthread_exit
      PoolWitness<Shim>(monitor)->thread_ends();
      throw;
    }
    check_no_interrupt_is_left<Shim>(monitor);
    PoolWitness<Shim>(monitor)->thread_ends();
  };
}

template <class Shim> void monitor_termination(PoolMonitor& monitor, BasicOptions<Shim>& options) {
  listen_to<Shim>(monitor, options.terminated, [&monitor] {
    PoolWitness<Shim>(monitor)->terminated_hook_runs();
    check_no_interrupt_is_left<Shim>(monitor);
  });
}

template <class Shim> void monitor_hooks(PoolMonitor& monitor, BasicOptions<Shim>& options) {
  listen_to<Shim>(monitor, options.before_execute,
                  [&monitor](typename Shim::Thread& /*thread*/, const Task& /*task*/) {
                    PoolWitness<Shim>(monitor)->before_execute_runs();
                  });
  listen_to<Shim>(monitor, options.after_execute,
                  [&monitor](const Task& /*task*/, const std::exception_ptr& error) {
                    PoolWitness<Shim>(monitor)->after_execute_runs(static_cast<bool>(error));
                  });
  monitor_termination(monitor, options);
}

} // namespace ctlpool::check
