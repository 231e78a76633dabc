#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "ctlpool/duration.hpp"
#include "ctlpool/task.hpp"

namespace ctlpool {

/// Why a wait ended. A wait that uses up a notification always reports `notified`, so a waiter that
/// leaves for another reason never takes a wake-up away from the rest. A spurious wake-up also
/// reports `notified`.
enum class Wake : std::uint8_t { notified, timed_out, interrupted };

/// A sequentially consistent variable that holds an integer, an enumeration or a pointer.
template <class A, class T>
concept ShimAtomic = std::constructible_from<A, T> && requires(A atomic, const A view, T value) {
  { view.load() } -> std::same_as<T>;
  atomic.store(value);
  { atomic.compare_and_set(value, value) } -> std::same_as<bool>; // never fails spuriously
  { atomic.add(1) } -> std::same_as<T>;                           // returns the old value
  // These two wait out another thread's few instructions. Nothing notifies or interrupts them.
  view.await(value);
  atomic.await_and_set(value, value);
};

/// A statistic that one thread adds to. Another may read a value that is a little old.
template <class C>
concept ShimCounter =
    std::constructible_from<C, std::uint64_t> && requires(C counter, const C view) {
      { view.load() } -> std::same_as<std::uint64_t>;
      counter.add(1);
    };

/// Every wait is interruptible: it ends if the thread's interrupt flag is or becomes set, and
/// leaves the flag set. The notifier holds the waiters' mutex, and may wake any one of them.
/// Departure 21: so the idle worker that gets a task need not be the one that has waited longest.
template <class C, class Mutex, class Deadline>
concept ShimCondition = requires(C condition, std::unique_lock<Mutex> lock, Deadline deadline) {
  { condition.wait(lock, deadline) } -> std::same_as<Wake>;
  condition.notify_one();
  condition.notify_all();
};

/// A thread with an interrupt flag. It may be interrupted from its construction to its end.
template <class T>
concept ShimThread = std::constructible_from<T, Task> &&
                     std::constructible_from<T, Task, std::string> && requires(T thread) {
                       { T::current() } -> std::same_as<T&>;       // on any thread, ours or not
                       { T::interrupted() } -> std::same_as<bool>; // tests and clears our own flag
                       { thread.is_interrupted() } -> std::same_as<bool>;
                       thread.interrupt();
                     };

/// Does the work of Java's collector: it owns started threads and reclaims each once it has ended.
template <class G, class Thread>
concept ShimThreadGroup = requires(G group, std::unique_ptr<Thread> thread) {
  { group.start(thread) } -> std::same_as<bool>; // takes the thread only if it could be started
  { group.contains_current() } -> std::same_as<bool>;
  group.join_all(); // not interruptible; any number of threads may call it
};

/// All that the executor asks of a platform.
template <class S>
concept ShimConcept =
    ShimAtomic<typename S::template Atomic<int>, int> && ShimCounter<typename S::Counter> &&
    ShimCondition<typename S::Condition, typename S::Mutex, typename S::Deadline> &&
    ShimCondition<typename S::Condition, typename S::RecursiveMutex, typename S::Deadline> &&
    ShimThread<typename S::Thread> &&
    ShimThreadGroup<typename S::ThreadGroup, typename S::Thread> && requires(Duration time) {
      { S::deadline_after(time) } -> std::same_as<typename S::Deadline>; // `forever` never comes
      { S::has_passed(S::deadline_after(time)) } -> std::same_as<bool>;
      { S::unique_id() } -> std::same_as<TaskId>;
    };

struct NativeShim;

} // namespace ctlpool
