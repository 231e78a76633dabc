#pragma once

#include <atomic>

#include "ctlpool/task.hpp"

// Declarations only, so that a host can do without the library's code.
namespace ctlpool {
struct NativeShim;
template <class Shim> class BasicThreadPoolExecutor;
} // namespace ctlpool

/// What plugin.cpp does for its host. It exports one of these under the name `plugin`.
struct Plugin {
  using Executor = ctlpool::BasicThreadPoolExecutor<ctlpool::NativeShim>;

  ctlpool::TaskId (*add_one)(Executor& pool, std::atomic<int>& count);
  /// Hands over a Task that sleeps until it is interrupted, and then goes on until `count` is 0.
  void (*linger)(Executor& pool, std::atomic<int>& count);
  const void* (*current_thread)();
  Executor& (*own_pool)();
};
