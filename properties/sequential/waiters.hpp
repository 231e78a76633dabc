#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "properties/ports/native/watched_shim.hpp"

namespace ctlpool::sequential {

using native_port::WatchedShim;

/// Threads that each make one blocking call, and log how it ended.
class Waiters {
public:
  Waiters() = default;
  Waiters(const Waiters&) = delete;
  Waiters& operator=(const Waiters&) = delete;
  ~Waiters() { interrupt_all(); }

  template <class Call> void start(Call call) {
    std::unique_ptr<Thread> thread = monitor.make_thread("", [this, call] {
      std::string result = call();
      const std::lock_guard lock(mutex_);
      inside_.erase(&Thread::current());
      monitor.log(std::move(result));
    });
    const std::lock_guard lock(mutex_);
    inside_.insert(thread.get());
    if (!threads_.start(thread)) throw std::runtime_error("cannot start a thread");
  }

  void interrupt_all() {
    const std::lock_guard lock(mutex_);
    for (Thread* thread : inside_) thread->interrupt();
  }

  native_port::Monitor monitor{/*pausing=*/false};

private:
  using Thread = WatchedShim::Thread;

  std::mutex mutex_;
  std::set<Thread*> inside_; // under mutex_
  WatchedShim::ThreadGroup threads_;
};

} // namespace ctlpool::sequential
