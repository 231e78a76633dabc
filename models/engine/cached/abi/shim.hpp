#pragma once

#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <type_traits>

#include "engine/cached/abi/abi.hpp"
#include "engine/model_shim.hpp"

namespace ctlpool::engine::cached {

/// The shim for code that the pass compiles. Atomics are the compiler's own, which the pass turns
/// into steps; the rest are the engine's operations.
struct CachedShim {
  template <class T> class Atomic {
  public:
    explicit Atomic(T value) : bits_(std::bit_cast<Bits>(value)) {}

    [[nodiscard]] T load() const { return std::bit_cast<T>(bits_.load()); }
    void store(T value) { bits_.store(std::bit_cast<Bits>(value)); }
    bool compare_and_set(T expected, T desired) {
      auto bits = std::bit_cast<Bits>(expected);
      return bits_.compare_exchange_strong(bits, std::bit_cast<Bits>(desired));
    }
    T exchange(T value) { return std::bit_cast<T>(bits_.exchange(std::bit_cast<Bits>(value))); }
    T add(int change) { return std::bit_cast<T>(bits_.fetch_add(static_cast<Bits>(change))); }
    void await(T value) const {
      ctlpool_sched_await(&bits_, sizeof(T), std::bit_cast<Bits>(value));
      static_cast<void>(load());
    }
    void await_and_set(T expected, T desired) {
      do {
        ctlpool_sched_await(&bits_, sizeof(T), std::bit_cast<Bits>(expected));
      } while (!compare_and_set(expected, desired)); // it can fail only in a replay
    }

  private:
    using Short = std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>;
    using Long = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    using Bits = std::conditional_t<sizeof(T) <= 2, Short, Long>;
    std::atomic<Bits> bits_;
  };
  using Counter = Atomic<std::uint64_t>;

  template <bool Recursive> class BasicMutex {
  public:
    void lock() { ctlpool_sched_lock(&owner_, Recursive); }
    bool try_lock() { return ctlpool_sched_try_lock(&owner_, Recursive); }
    void unlock() { ctlpool_sched_unlock(&owner_); }

  private:
    std::uint64_t owner_ = 0;
  };
  using Mutex = BasicMutex<false>;
  using RecursiveMutex = BasicMutex<true>;

  /// The search has no clock: a deadline that can come at all may come at any moment.
  enum class Deadline : std::uint8_t { never, some_time, passed };
  static Deadline deadline_after(Duration time) {
    if (time.count() == forever.count()) return Deadline::never;
    return time.count() > 0 ? Deadline::some_time : Deadline::passed;
  }
  static bool has_passed(Deadline deadline) { return deadline == Deadline::passed; }

  class Thread {
  public:
    explicit Thread(Task body) : body_(std::move(body)) {}
    Thread(Task body, const std::string& /*name*/) : Thread(std::move(body)) {}

    static Thread& current() { return *static_cast<Thread*>(ctlpool_thread_value()); }
    static bool interrupted() { return current().flag_.exchange(false); }
    [[nodiscard]] bool is_interrupted() const { return flag_.load(); }
    void interrupt() { flag_.store(true); }

    /// Runs the body on the calling engine thread, and then frees the Thread.
    static void run(void* owned) {
      const std::unique_ptr<Thread> thread(static_cast<Thread*>(owned));
      ctlpool_set_thread_value(thread.get());
      thread->body_();
    }

    static const void* current_flag() { return &current().flag_; }

  private:
    std::atomic<bool> flag_{false};
    Task body_;
  };

  class Condition {
  public:
    template <class M> Wake wait(std::unique_lock<M>& lock, Deadline deadline) {
      if (has_passed(deadline)) return Wake::timed_out;
      const WakeReason reason = ctlpool_sched_wait(this, lock.mutex(), deadline != Deadline::never,
                                                   Thread::current_flag());
      if (reason == woken_by_notify) return Wake::notified;
      return reason == woken_by_time_out ? Wake::timed_out : Wake::interrupted;
    }
    void notify_one() { ctlpool_sched_notify(this, false); }
    void notify_all() { ctlpool_sched_notify(this, true); }
  };

  class ThreadGroup {
  public:
    ThreadGroup() = default;
    ThreadGroup(const ThreadGroup&) = delete;
    ThreadGroup& operator=(const ThreadGroup&) = delete;
    ~ThreadGroup() { ctlpool_retire_group(this); }

    bool start(std::unique_ptr<Thread>& thread) {
      ctlpool_sched_spawn(Thread::run, thread.release(), this);
      return true;
    }
    [[nodiscard]] bool contains_current() const { return ctlpool_current_group() == this; }
    void join_all() { ctlpool_sched_join(this); }
  };

  static TaskId unique_id() { return TaskId{ctlpool_fresh_name()}; }

  static void await_rest() { ctlpool_sched_rest(); }
  static void pause() { ctlpool_sched_pause(); }
  static bool peek_interrupted() { return ctlpool_peek_flag(Thread::current_flag()); }
  static Duration short_time() { return std::chrono::seconds(1); }
  struct Section {};
  struct Collectable {
    Collectable() { ctlpool_set_collectable(true); }
    Collectable(const Collectable&) = delete;
    Collectable& operator=(const Collectable&) = delete;
    ~Collectable() { ctlpool_set_collectable(false); }
  };

  /// The engine's first thread has no Thread until this gives it one.
  static void run_first_thread(Task body) { Thread::run(new Thread(std::move(body))); }
};

static_assert(ModelShim<CachedShim>);

} // namespace ctlpool::engine::cached
