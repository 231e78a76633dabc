#pragma once

#include <memory>
#include <string>
#include <utility>

#include "ctlpool/task.hpp"

// Threads for the engines that run a program from its start each time. `Host` supplies:
//
//   Flag                    an interrupt flag: interrupt(), is_interrupted(), clear_interrupt()
//   Group                   start(ThreadBody), join_all(), contains_current()
//   ThreadBody& self()      the calling thread's
namespace ctlpool::engine {

/// A shim's thread, as an engine sees it. The engine calls `run`, and `destroy` as the thread ends.
struct ThreadBody {
  void* object = nullptr;
  void (*run)(void*) = nullptr;
  void (*destroy)(void*) = nullptr;
};

template <class Host> class HostedThread {
public:
  explicit HostedThread(Task body, std::string name = {})
      : body_(std::move(body)), name_(std::move(name)) {}

  static HostedThread& current() {
    ThreadBody& self = Host::self();
    if (self.object == nullptr) self = release(std::make_unique<HostedThread>(Task()));
    return *static_cast<HostedThread*>(self.object);
  }

  static bool interrupted() { return current().flag_.clear_interrupt(); }
  void interrupt() { flag_.interrupt(); }
  [[nodiscard]] bool is_interrupted() const { return flag_.is_interrupted(); }
  [[nodiscard]] const std::string& name() const { return name_; }
  typename Host::Flag& flag() { return flag_; }

  static ThreadBody release(std::unique_ptr<HostedThread> thread) {
    return {.object = thread.release(),
            .run = [](void* self) { std::exchange(static_cast<HostedThread*>(self)->body_, {})(); },
            .destroy = [](void* self) { delete static_cast<HostedThread*>(self); }};
  }

private:
  Task body_;
  std::string name_;
  typename Host::Flag flag_;
};

template <class Host> class HostedThreadGroup {
public:
  bool start(std::unique_ptr<HostedThread<Host>>& thread) {
    group_.start(HostedThread<Host>::release(std::move(thread)));
    return true;
  }
  [[nodiscard]] bool contains_current() const { return group_.contains_current(); }
  void join_all() { group_.join_all(); }

private:
  typename Host::Group group_;
};

} // namespace ctlpool::engine
