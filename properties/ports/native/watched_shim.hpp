#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "ctlpool/native_shim.hpp"
#include "properties/protocol/protocol.hpp"

namespace ctlpool::native_port {

using VirtualTime = std::chrono::nanoseconds;

/// Knows why each thread waits, and so when all are at rest. It also keeps the virtual clock.
class Monitor {
public:
  /// A thread that the monitor waits for, from before its start until this object is gone.
  class Actor {
  public:
    Actor(Monitor& monitor, std::string name) : monitor_(monitor), name_(std::move(name)) {
      const std::lock_guard lock(monitor_.mutex_);
      monitor_.actors_.push_back(this);
    }
    Actor(const Actor&) = delete;
    Actor& operator=(const Actor&) = delete;
    ~Actor() {
      if (self == this) self = nullptr;
      const std::lock_guard lock(monitor_.mutex_);
      std::erase(monitor_.actors_, this);
      monitor_.announce_rest();
    }

    void adopt_calling_thread() {
      self = this;
      thread_ = &NativeShim::Thread::current();
    }

    [[nodiscard]] VirtualTime now() const { return monitor_.now_.load(); }
    [[nodiscard]] const std::string& last_point() const { return last_point_; }

    /// Gives up `outer` and sleeps on the native shim's condition.
    template <class Lock> void sleep(Lock& outer, VirtualTime deadline) {
      std::unique_lock lock(monitor_.mutex_);
      if (deadline <= now()) return;
      outer.unlock();
      deadline_ = deadline;
      monitor_.announce_rest();
      wake_up_.wait(lock, NativeShim::deadline_after(forever));
      deadline_.reset();
      lock.unlock();
      outer.lock();
    }

    void wake() {
      const std::lock_guard lock(monitor_.mutex_);
      end_sleep();
    }

  private:
    friend Monitor;

    void end_sleep() {
      deadline_.reset();
      wake_up_.notify_one();
    }

    // A wait leaves the interrupt flag set, so a thread that is about to wake always shows it.
    [[nodiscard]] bool is_at_rest() const {
      return paused_ || (deadline_ && !thread_->is_interrupted());
    }

    Monitor& monitor_;
    const std::string name_;
    NativeShim::Thread* thread_ = nullptr;
    std::optional<VirtualTime> deadline_; // while it sleeps
    bool paused_ = false;
    std::string last_point_;
    NativeShim::Condition wake_up_;
    std::condition_variable resumed_;
  };

  /// Null on the thread that serves the requests.
  static inline thread_local Actor* self = nullptr;

  explicit Monitor(bool pausing) : pausing_(pausing) {}

  /// A thread, not yet started, that is one of the actors.
  std::unique_ptr<NativeShim::Thread> make_thread(std::string name, Task body) {
    auto actor = std::make_unique<Actor>(*this, std::move(name));
    return std::make_unique<NativeShim::Thread>(
        [actor = std::move(actor), body = std::move(body)]() mutable {
          actor->adopt_calling_thread();
          body();
        });
  }

  void log(std::string event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
  }

  void pause(std::string_view point) {
    if (self == nullptr || !pausing_) return;
    std::unique_lock lock(mutex_);
    self->paused_ = pausing_;
    self->last_point_ = point;
    announce_rest();
    self->resumed_.wait(lock, [] { return !self->paused_; });
  }

  void resume(const std::string& name) {
    const std::lock_guard lock(mutex_);
    for (Actor* actor : actors_) {
      if (actor->name_ != name && pausing_) continue;
      actor->paused_ = false;
      actor->resumed_.notify_one();
    }
  }

  void stop_pausing() {
    pausing_ = false;
    resume({});
  }

  void advance(VirtualTime time) {
    const std::lock_guard lock(mutex_);
    now_ = now_.load() + time;
    for (Actor* actor : actors_) {
      if (actor->deadline_ && *actor->deadline_ <= now_.load()) actor->end_sleep();
    }
  }

  /// Fills in only the events and the pauses.
  conformance::Rest await_rest() {
    std::unique_lock lock(mutex_);
    rested_.wait(lock, [this] { return is_at_rest(); });
    conformance::Rest rest{.state = {}, .events = std::exchange(events_, {})};
    std::ranges::sort(rest.events);
    for (const Actor* actor : actors_) {
      if (actor->paused_) rest.paused[actor->name_] = actor->last_point_;
    }
    return rest;
  }

  bool is_deserted() {
    const std::lock_guard lock(mutex_);
    return actors_.empty();
  }

private:
  [[nodiscard]] bool is_at_rest() const { return std::ranges::all_of(actors_, &Actor::is_at_rest); }
  void announce_rest() {
    if (is_at_rest()) rested_.notify_one();
  }

  std::mutex mutex_; // guards the actors too
  std::condition_variable rested_;
  std::vector<Actor*> actors_;
  conformance::Names events_;
  std::atomic<bool> pausing_;
  std::atomic<VirtualTime> now_{};
};

/// The native shim, except that the monitor sees every wait and decides when time passes.
struct WatchedShim : NativeShim {
  using Deadline = VirtualTime;

  class Condition {
  public:
    template <class Lock> Wake wait(Lock& lock, Deadline deadline) {
      if (!has_passed(deadline)) {
        if (Monitor::self == nullptr) throw std::logic_error("only an actor may block");
        waiters_.push_back(Monitor::self);
        Monitor::self->sleep(lock, deadline);
        if (std::erase(waiters_, Monitor::self) == 0) return Wake::notified;
      }
      return Thread::current().is_interrupted() ? Wake::interrupted : Wake::timed_out;
    }

    void notify_one() {
      if (waiters_.empty()) return;
      waiters_.back()->wake();
      waiters_.pop_back();
    }

    void notify_all() {
      while (!waiters_.empty()) notify_one();
    }

  private:
    std::vector<Monitor::Actor*> waiters_; // under the mutex that they wait with
  };

  /// For the thread that is no actor, the clock stands at 0.
  static VirtualTime now() {
    return Monitor::self != nullptr ? Monitor::self->now() : VirtualTime();
  }
  static Deadline deadline_after(Duration time) {
    return time == forever ? VirtualTime::max() : now() + time;
  }
  static bool has_passed(Deadline deadline) { return deadline <= now(); }

  /// Set before a task is handed over, so that the hooks can tell its name from its id.
  static inline thread_local TaskId next_id = TaskId::none;
  static TaskId unique_id() { return next_id; }
};

} // namespace ctlpool::native_port
