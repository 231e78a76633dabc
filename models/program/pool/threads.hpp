#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string>
#include <utility>

#include "ctlpool/errors.hpp"
#include "ctlpool/task.hpp"
#include "engine/cached/abi/pool_abi.hpp"
#include "program/pool/caller.hpp"
#include "program/pool_host.hpp"

// The threads of the model's shim. They are the runtime's, as those of std::thread are.
namespace ctlpool::program {

inline void* own(Own word) { return ctlpool_own_word(static_cast<unsigned>(word)); }
inline void set_own(Own word, void* value) {
  ctlpool_set_own_word(static_cast<unsigned>(word), value);
}

/// A name would keep apart states that differ only in which worker is where. So threads have names
/// only in a program that can ask for one.
inline bool has_names = false;
template <class Asker> struct Naming {
  [[gnu::constructor(101)]] static void turn_on() { has_names = true; }
  static void mention() { static_cast<void>(&turn_on); }
};

class ThreadGroup;

/// All zero, it stands for a thread that no group has started.
class Thread {
public:
  explicit Thread(Task body, std::string name = {}) : body_(std::move(body)) {
    if (has_names && !name.empty()) name_ = std::make_unique<std::string>(std::move(name));
  }

  static Thread& current() {
    alignas(Thread) thread_local std::array<std::byte, sizeof(Thread)> foreign{};
    void* const member = own(Own::thread);
    return *static_cast<Thread*>(member != nullptr ? member : foreign.data());
  }

  static bool interrupted() {
    const Sender sender = current().flag_.exchange(Sender::nobody);
    if (sender == Sender::pool) ctlpool_pools_interrupt_taken();
    return sender != Sender::nobody;
  }

  /// A pool that interrupts its caller may only be giving back what the program sent.
  void interrupt(Caller caller = {}) {
    const bool gives_back = caller.sender == Sender::pool && this == own(Own::thread);
    flag_.store(gives_back ? Sender::program : caller.sender);
  }
  [[nodiscard]] bool is_interrupted() const { return flag_.load() != Sender::nobody; }

  template <class Asker = void> [[nodiscard]] const std::string& name() const {
    Naming<Asker>::mention();
    static const std::string none;
    return name_ ? *name_ : none;
  }
  [[nodiscard]] bool is_in_a_group() const { return is_in_a_group_; }

  static const void* current_flag() { return &current().flag_; }
  /// Reads the calling thread's flag without a step.
  static Sender pending() { return static_cast<Sender>(ctlpool_peek_byte(current_flag())); }

private:
  friend ThreadGroup;

  static void run(void* thread) {
    try {
      std::exchange(static_cast<Thread*>(thread)->body_, {})();
    } catch (...) {
      print_uncaught(caught_exception());
    }
  }
  static void end(void* thread) { delete static_cast<Thread*>(thread); }

  std::atomic<Sender> flag_{Sender::nobody};
  bool is_in_a_group_ = false;
  Task body_;
  std::unique_ptr<std::string> name_;
};

class ThreadGroup {
public:
  ThreadGroup() { ctlpool_group_made(); }
  ThreadGroup(const ThreadGroup&) = delete;
  ThreadGroup& operator=(const ThreadGroup&) = delete;
  ~ThreadGroup() { join_all(); }

  bool start(std::unique_ptr<Thread>& thread) noexcept {
    try {
      if (has_names && !thread->name_) thread->name_ = std::make_unique<std::string>(next_name());
      ::operator delete(::operator new(1)); // a start needs memory, which may run out
    } catch (...) {
      return false;
    }
    thread->is_in_a_group_ = true;
    ctlpool_start_member(this, thread.release(), Thread::run, Thread::end);
    return true;
  }
  [[nodiscard]] bool contains_current() const { return ctlpool_current_group() == this; }
  void join_all() { ctlpool_sched_join(this); }

private:
  std::string next_name() {
    return "pool-" + std::to_string(number_) + "-thread-" + std::to_string(++named_);
  }

  static inline std::atomic<unsigned> groups_made{0};
  const unsigned number_ = has_names ? ++groups_made : 0;
  std::atomic<unsigned> named_{0};
};

/// The calls of a pool that are under way. Neither the start nor the end of one is a step.
class Callers {
public:
  class Call {
  public:
    explicit Call(Callers& callers)
        : callers_(&callers), outer_(static_cast<Call*>(own(Own::innermost_call))) {
      set_own(Own::innermost_call, this);
      ctlpool_begin_visit(&callers.visits_);
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      set_own(Own::innermost_call, outer_);
      leave();
    }

  private:
    friend Callers;

    void leave() {
      if (Callers* const callers = std::exchange(callers_, nullptr))
        ctlpool_sched_end_visit(&callers->visits_);
    }

    Callers* callers_;
    Call* const outer_;
  };

  void await_return() {
    for (auto* call = static_cast<Call*>(own(Own::innermost_call)); call != nullptr;
         call = call->outer_) {
      if (call->callers_ == this) call->leave();
    }
    ctlpool_sched_await_visits(&visits_);
  }

private:
  engine::cached::Visits visits_;
};

} // namespace ctlpool::program
