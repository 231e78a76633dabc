// The executor on the shim that ships, down to its own mutex, parker and thread group.
// options: --shim native

#include <ctlpool/ctlpool.hpp>
#include <latch>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;
using ctlpool::Wake;

/// One round of each kind of polling, without the pauses that only watch the clock.
struct SpinsOnce : ctlpool::native::DefaultSpinning {
  static constexpr int pauses = 1;
  static constexpr std::chrono::nanoseconds pause{0};
  static constexpr int yields = 1;
  static constexpr int yields_before_parking = 1;
};

/// A count of tokens behind the shim's mutex and condition.
template <class Shim> struct Tokens {
  void give() {
    const std::lock_guard lock(mutex);
    ++count;
    changed.notify_one();
  }

  Wake take(ctlpool::Duration timeout = ctlpool::forever) {
    std::unique_lock lock(mutex);
    const auto deadline = Shim::deadline_after(timeout);
    while (count == 0) {
      if (const Wake wake = changed.wait(lock, deadline); wake != Wake::notified) return wake;
    }
    --count;
    return Wake::notified;
  }

  typename Shim::Mutex mutex;
  typename Shim::Condition changed;
  int count = 0;
};

using Shim = ctlpool::NativeShim;
static_assert(std::derived_from<Shim, ctlpool::BasicNativeShim<ctlpool::native::DefaultSpinning>>);

CASE(parks_until_notified) { // verified
  Tokens<ctlpool::BasicNativeShim<SpinsOnce>> tokens;
  together([&] { tokens.give(); }, [&] { assert(tokens.take() == Wake::notified); });
}

CASE(parks_with_nobody_to_notify) { // no-deadlock
  Tokens<Shim> tokens;
  together([&] { tokens.give(); }, [&] { assert(tokens.take() == tokens.take()); });
}

// The permit that comes too late for the first wait must not end or starve the second.
CASE(time_out_meets_a_notification) { // verified
  Tokens<Shim> tokens;
  together(
      [&] {
        tokens.give();
        tokens.give();
      },
      [&] {
        if (tokens.take(1s) != Wake::notified) assert(tokens.take() == Wake::notified);
        assert(tokens.take() == Wake::notified);
      });
}

CASE(interrupt_meets_a_notification) { // verified
  Tokens<Shim> tokens;
  ctlpool::Thread& waiter = ctlpool::Thread::current();
  Wake wake{};
  std::thread interrupter([&] { waiter.interrupt(); });
  together([&] { tokens.give(); }, [&] { wake = tokens.take(); });
  interrupter.join();
  assert(ctlpool::Thread::interrupted() && tokens.count == (wake == Wake::notified ? 0 : 1));
}

CASE(two_waiters_are_both_woken) { // verified
  Tokens<Shim> tokens;
  std::thread giver([&] {
    tokens.give();
    tokens.give();
  });
  twice([&] { assert(tokens.take() == Wake::notified); });
  giver.join();
}

CASE(threads_reclaim_each_other) { // verified
  std::atomic<int> ran = 0;
  Shim::ThreadGroup group;
  for (int started = 0; started < 3; ++started) {
    auto thread = std::make_unique<ctlpool::Thread>(ctlpool::Task([&] { ++ran; }));
    assert(group.start(thread));
  }
  group.join_all();
  assert(ran == 3);
}

CASE(task_against_shutdown) { // verified
  auto pool = ctlpool::fixed_thread_pool(1);
  bool ran = false;
  bool rejected = false;
  together([&] { pool.shutdown(); },
           [&] {
             try {
               pool.execute([&] { ran = true; });
             } catch (const ctlpool::RejectedExecution&) {
               rejected = true;
             }
           });
  pool.await_termination();
  assert(ran != rejected);
}

CASE(future_against_shutdown_now) { // verified
  auto pool = ctlpool::fixed_thread_pool(1);
  pool.prestart_core_thread();
  auto answer = pool.submit([] { return 42; });
  const bool was_returned = !pool.shutdown_now().empty();
  try {
    assert(answer.get() == 42 && !was_returned);
  } catch (const std::exception&) {
    assert(was_returned);
  }
}

CASE(idle_worker_retires_as_the_pool_closes) { // verified
  int ran = 0;
  ctlpool::ThreadPoolExecutor pool({.core_pool_size = 0, .keep_alive_time = 1s});
  pool.execute([&] { ++ran; });
  pool.close();
  assert(ran == 1);
}

CASE(worker_that_threw_is_reclaimed) { // verified
  int reported = 0;
  ctlpool::ThreadPoolExecutor pool(
      {.uncaught_exception_handler = [&](const std::exception_ptr& /*error*/) { ++reported; }});
  pool.execute([] { throw 1; });
  pool.close();
  assert(reported == 1);
}

/// The owner destroys an object as soon as a call of it has had its effect.
template <class Callers> void destroy_during_a_call(bool waits) {
  struct Object {
    Callers callers;
    std::atomic<bool> has_effect = false;
    int after_effect = 0;
  };
  auto* const object = new Object;
  std::thread caller([object] {
    const typename Callers::Call outer(object->callers);
    {
      const typename Callers::Call nested(object->callers);
    }
    object->has_effect = true;
    ++object->after_effect;
  });
  {
    const typename Callers::Call own(object->callers);
  }
  while (!object->has_effect) std::this_thread::yield();
  if (waits) object->callers.await_return();
  assert(object->after_effect == 1);
  delete object;
  caller.join();
}

CASE(a_call_that_is_returning_is_waited_for) { // verified
  destroy_during_a_call<ctlpool::native::CallersOnRealThreads<ctlpool::Thread>>(true);
  destroy_during_a_call<ctlpool::native::Callers<ctlpool::Thread>>(true);
}

CASE(a_call_that_is_returning_is_not_waited_for) { // no-data-race
  destroy_during_a_call<ctlpool::native::CallersOnRealThreads<ctlpool::Thread>>(false);
}

CASE(pool_is_destroyed_once_its_task_has_run) { // verified
  auto pool = std::make_unique<ctlpool::ThreadPoolExecutor>(ctlpool::Options());
  std::latch has_run(1);
  std::thread producer([&, &executor = *pool] { executor.execute([&] { has_run.count_down(); }); });
  has_run.wait();
  pool.reset();
  producer.join();
}

CASE(task_exits_the_process) { // verified
  static auto pool = ctlpool::fixed_thread_pool(1);
  pool.submit([] { std::exit(0); }).get();
}

// Whoever wakes a thread still uses its semaphore after the thread has gone on.
CASE(thread_ends_as_it_is_woken) { // verified
  Tokens<Shim> tokens;
  together([&] { tokens.give(); },
           [&] {
             Shim::ThreadGroup group;
             auto thread = std::make_unique<ctlpool::Thread>(ctlpool::Task([&] { tokens.take(); }));
             assert(group.start(thread));
           });
}

// Under this name the shim keeps the queue that ships. The cases above have its specification.
CASE(pool_closes_on_the_native_queue) { // verified
  using WithItsQueue = ctlpool::BasicNativeShim<ctlpool::native::DefaultSpinning>;
  static_assert(ctlpool::native::waits_on_parkers<WithItsQueue>);
  ctlpool::BasicThreadPoolExecutor<WithItsQueue> pool(ctlpool::BasicOptions<WithItsQueue>{});
  pool.prestart_core_thread();
  bool ran = false;
  pool.execute([&] { ran = true; });
  pool.close();
  assert(ran);
}

/// The executor is written for Java's atomics: of two threads that each write and then read the
/// other's atomic, one sees the write.
template <class Write> void one_sees_the_other(Write write) {
  Shim::Atomic<int> left(0);
  Shim::Atomic<int> right(0);
  bool saw_left = false;
  bool saw_right = false;
  together([&] { write(left), saw_right = right.load() == 1; },
           [&] { write(right), saw_left = left.load() == 1; });
  assert(saw_left || saw_right);
}

CASE(atomics_are_sequentially_consistent) { // verified
  one_sees_the_other([](auto& atomic) { atomic.store(1); });
  one_sees_the_other([](auto& atomic) { atomic.exchange(1); });
  one_sees_the_other([](auto& atomic) { atomic.add(1); });
  one_sees_the_other([](auto& atomic) { atomic.compare_and_set(0, 1); });
}
