#pragma once

#include <concepts>
#include <cstddef>
#include <exception>
#include <utility>

#include "check/pool/monitored_pool.hpp"
#include "program/pool/shim.hpp"

// Gives each pool of a program a monitor, however the program makes it. A pool copies its thread
// factory out of its options after it has made its settings and its queue, and before it takes its
// hooks. So the holder of that factory is the one place that sees both the pool and its options.
namespace ctlpool::program {

using Factory = BasicOptions<NativeShim>::ThreadFactory;

/// The program's own queue may throw, and the engine ends a look at one that would block.
template <class Shim> void look_at_any_queue(void* view) {
  try {
    check::look_at<Shim>(view);
  } catch (...) { // NOLINT(bugprone-empty-catch): the view says that it has no list
  }
}

template <class Shim> void monitor_hooks(check::PoolMonitor& monitor, BasicOptions<Shim>& options) {
  check::listen_to<Shim>(monitor, options.before_execute,
                         [&monitor](Thread& /*thread*/, const Task& task) {
                           ctlpool_task_begins(&monitor, task.id(), Thread::pending());
                         });
  check::listen_to<Shim>(monitor, options.after_execute,
                         [&monitor](const Task& /*task*/, const std::exception_ptr& error) {
                           ctlpool_task_ends(&monitor, static_cast<bool>(error), Thread::pending());
                         });
  // The worker is idle only after the program's hook, which may use the queue as it likes.
  options.after_execute = [&monitor, hook = std::move(options.after_execute)](
                              const Task& task, const std::exception_ptr& error) {
    hook(task, error);
    monitor.after_execute_runs(static_cast<bool>(error));
  };
  check::monitor_termination(monitor, options);
}

/// Starts the watch over the pool that is being made from the options that hold `factory`.
template <class Shim> check::PoolMonitor& adopt_pool(Factory& factory) {
  using Options = BasicOptions<Shim>;
  auto& options = *reinterpret_cast<Options*>(reinterpret_cast<char*>(&factory) -
                                              offsetof(Options, thread_factory));
  check::PoolMonitor& monitor = *ctlpool_free_monitor();
  check::watch(monitor, static_cast<BasicPool<Shim>*>(ctlpool_new_pool()), look_at_any_queue<Shim>);
  ctlpool_require_watched(&monitor, options.core_pool_size, options.maximum_pool_size);
  program::monitor_hooks(monitor, options);
  return monitor;
}

/// Ends the watch over a pool whose constructor has thrown.
template <class Shim> struct Watch {
  explicit Watch(Factory& factory) try : monitor(adopt_pool<Shim>(factory)) {
  } catch (...) {
    ctlpool_sched_pool_ends(this);
  }
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch() { ctlpool_sched_pool_ends(this); }

  check::PoolMonitor& monitor;
};

} // namespace ctlpool::program

template <std::derived_from<ctlpool::NativeShim> Shim>
class ctlpool::detail::Replaceable<Shim, ctlpool::program::Factory>
    : program::Watch<Shim>, public Replaceable<program::UnmonitoredShim, program::Factory> {
  using Plain = Replaceable<program::UnmonitoredShim, program::Factory>;

public:
  explicit Replaceable(program::Factory& first) : program::Watch<Shim>(first), Plain(first) {}

  auto operator()(Task body) {
    return Plain::operator()(check::monitored_worker<Shim>(this->monitor, std::move(body)));
  }
};
