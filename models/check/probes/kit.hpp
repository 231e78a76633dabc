#pragma once

#include <functional>
#include <memory>
#include <new>
#include <stdexcept>
#include <utility>

#include "check/observed_shim.hpp"
#include "ctlpool/executor.hpp"

namespace ctlpool::check {

/// What the probes are written with. Their pools are their own, and no monitor watches those.
template <class Shim> struct ProbeKit {
  using Executor = BasicThreadPoolExecutor<Shim>;
  using Options = BasicOptions<Shim>;
  using Pool = BasicPool<Shim>;
  using Thread = typename Shim::Thread;
  using Flag = typename Shim::template Atomic<bool>;
  /// One type for nearly all code, since each further one is more to compile.
  using Code = std::function<void()>;

  static constexpr std::chrono::nanoseconds no_time{0};
  static constexpr std::chrono::nanoseconds least_time{1};

  static void claim(bool holds, const char* promise) {
    Witness<Shim>()->probe_claims(holds, promise);
  }

  template <class Error> static bool throws(const Code& code) {
    try {
      code();
    } catch (const Error&) {
      return true;
    }
    return false;
  }

  static Task task_with_id(Code code = [] {}) {
    Task task(std::move(code));
    task.identify<Shim>();
    return task;
  }

  /// With no worker being started for it.
  static bool put(WorkQueue& queue, Code code = [] {}) {
    Task task = task_with_id(std::move(code));
    return queue.offer(task);
  }

  static std::unique_ptr<Thread> no_thread(Task /*body*/) { return nullptr; }

  /// A thread that is joined at the end of the scope.
  class Beside {
  public:
    explicit Beside(Code code) {
      auto thread = std::make_unique<Thread>(Task(std::move(code)));
      if (!group_.start(thread)) throw std::bad_alloc();
    }
    Beside(const Beside&) = delete;
    Beside& operator=(const Beside&) = delete;
    ~Beside() { group_.join_all(); }

  private:
    typename Shim::ThreadGroup group_;
  };

  /// Hangs if the calling thread holds the pool's lock.
  static void await_use_by_another_thread(Pool& pool) {
    const Beside user([&] { pool.statistics(); });
  }
};

} // namespace ctlpool::check
