#pragma once

#include <chrono>
#include <exception>
#include <functional>
#include <memory>

#include "ctlpool/errors.hpp"
#include "ctlpool/policies.hpp"
#include "ctlpool/queues.hpp"
#include "ctlpool/shim.hpp"

namespace ctlpool {

template <class Shim> class BasicPool;

template <class Shim> struct BasicOptions {
  using Thread = typename Shim::Thread;
  /// Makes a thread that will run `body`, without starting it. Null means that none can be had.
  using ThreadFactory = std::function<std::unique_ptr<Thread>(Task body)>;
  using RejectionHandler = std::function<void(Task&, BasicPool<Shim>&)>;

  int core_pool_size = 1;
  int maximum_pool_size = core_pool_size > 0 ? core_pool_size : 1;
  Duration keep_alive_time = std::chrono::seconds(60);
  std::unique_ptr<WorkQueue> work_queue = linked_queue<Shim>();
  ThreadFactory thread_factory = [](Task body) {
    return std::make_unique<Thread>(std::move(body));
  };
  RejectionHandler rejection_handler = AbortPolicy();
  bool allow_core_thread_time_out = false;

  // Departure 16: the hooks are values, not virtual methods. A subclass would be gone by the time
  // the destructor waits for the last task.
  std::function<void(Thread&, const Task&)> before_execute{};
  std::function<void(const Task&, const std::exception_ptr&)> after_execute{};
  std::function<void()> terminated{};

  /// Gets what a task, a hook or the thread factory throws.
  std::function<void(const std::exception_ptr&)> uncaught_exception_handler = print_uncaught;

  /// Runs in each call of shutdown(), under the pool's lock, once new tasks are turned away.
  std::function<void()> on_shutdown{};
};

} // namespace ctlpool
