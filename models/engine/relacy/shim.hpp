#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <type_traits>

#include "engine/hosted_thread.hpp"
#include "engine/model_shim.hpp"
#include "engine/relacy/host.hpp"

namespace ctlpool::engine::relacy {

/// The shim for Relacy's own atomics, mutexes and schedulers.
struct RelacyShim {
  template <class T> class Atomic {
  public:
    // Inlined, because the search tells atomics apart by the place that constructs them.
    [[gnu::always_inline]] explicit Atomic(T value) : word_(encode(value)) {}

    [[nodiscard]] T load() const { return decode(word_.load()); }
    void store(T value) { word_.store(encode(value)); }
    bool compare_and_set(T expected, T desired) {
      return word_.compare_and_set(encode(expected), encode(desired));
    }
    T add(int change) { return decode(word_.update(sum, change)); }
    void await(T wanted) const { word_.await(encode(wanted)); }
    void await_and_set(T expected, T desired) {
      word_.await_and_set(encode(expected), encode(desired));
    }

  private:
    static host::Word encode(T value) {
      if constexpr (std::is_pointer_v<T>) return reinterpret_cast<std::uintptr_t>(value);
      else return static_cast<host::Word>(value);
    }
    static T decode(host::Word word) {
      if constexpr (std::is_pointer_v<T>) return reinterpret_cast<T>(word);
      else return static_cast<T>(word);
    }
    static host::Word sum(host::Word word, int change) {
      return encode(decode(word + static_cast<host::Word>(change))); // wraps as a T does
    }

    host::Atomic word_;
  };
  using Counter = Atomic<std::uint64_t>;

  using Mutex = host::Mutex;
  struct RecursiveMutex : host::Mutex {
    RecursiveMutex() : host::Mutex(/*recursive=*/true) {}
  };

  struct Host {
    struct Flag : host::Atomic {
      Flag() : host::Atomic(0) {}
      void interrupt() { store(1); }
      [[nodiscard]] bool is_interrupted() const { return load() != 0; }
      bool clear_interrupt() { return compare_and_set(1, 0); }
    };
    using Group = host::Group;
    static ThreadBody& self() { return host::self(); }
  };
  using Thread = HostedThread<Host>;
  using ThreadGroup = HostedThreadGroup<Host>;
  using Deadline = host::Time;

  struct Condition : host::Condition {
    template <class Lock> Wake wait(std::unique_lock<Lock>& lock, Deadline deadline) {
      return host::Condition::wait(*lock.mutex(), Thread::current().flag(), deadline);
    }
  };

  static Deadline deadline_after(Duration time) {
    const host::Time now = host::now();
    return time.count() < host::never - now ? now + time.count() : host::never;
  }
  static bool has_passed(Deadline deadline) { return deadline <= host::now(); }
  static TaskId unique_id() { return host::unique_id(); }

  static void await_rest() { host::await_rest(); }
  static bool peek_interrupted() { return Thread::current().flag().peek() != 0; }
  static Duration short_time() { return std::chrono::milliseconds(1); }
  struct [[maybe_unused]] Section {};
  struct [[maybe_unused]] Collectable {};
};

static_assert(ModelShim<RelacyShim>);

} // namespace ctlpool::engine::relacy
