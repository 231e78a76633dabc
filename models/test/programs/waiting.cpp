#include <atomic>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <vector>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::mutex mutex;
std::condition_variable changed;
bool ready = false;
int data = 0;

void announce() {
  const std::lock_guard lock(mutex);
  ready = true;
  changed.notify_all();
}

CASE(locked_count) { // verified
  twice([] {
    const std::lock_guard lock(mutex);
    ++data;
  });
  assert(data == 2);
}

CASE(opposite_lock_orders) { // no-deadlock
  std::mutex other;
  together(
      [&] {
        const std::lock_guard first(mutex);
        const std::lock_guard second(other); // here
      },
      [&] {
        const std::lock_guard first(other);
        const std::lock_guard second(mutex); // here
      });
}

CASE(scoped_lock_in_either_order) { // verified
  std::mutex other;
  together([&] { const std::scoped_lock both(mutex, other); },
           [&] { const std::scoped_lock both(other, mutex); });
}

CASE(recursive_lock) { // verified
  std::recursive_mutex again;
  twice([&] {
    const std::lock_guard outer(again);
    {
      const std::lock_guard inner(again);
    }
    ++data;
  });
}

CASE(timed_lock_may_fail) { // assertions
  std::timed_mutex timed;
  twice([&] {
    assert(timed.try_lock_for(1s)); // here
    timed.unlock();
  });
}

CASE(reader_and_writer) { // verified
  std::shared_mutex shared;
  together(
      [&] {
        const std::shared_lock lock(shared);
        assert(data == 0 || data == 2);
      },
      [&] {
        const std::unique_lock lock(shared);
        data += 2;
      });
}

CASE(writes_under_a_shared_lock) { // no-data-race
  std::shared_mutex shared;
  twice([&] {
    const std::shared_lock lock(shared);
    ++data; // here
  });
}

CASE(waits_with_a_predicate) { // verified
  together(announce, [] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [] { return ready; });
  });
}

CASE(lost_wake_up) { // no-deadlock
  together(announce, [] {
    std::unique_lock lock(mutex);
    changed.wait(lock); // here
  });
}

void wait_once() {
  together(announce, [] {
    std::unique_lock lock(mutex);
    if (!ready) changed.wait(lock);
    assert(ready);
  });
}
CASE(spurious_wake_up) { // assertions
  wait_once();
}
CASE(no_spurious_wake_up) { // verified --spurious-wakeups 0
  wait_once();
}

CASE(flag_set_outside_the_lock) { // no-deadlock
  std::atomic<bool> stop = false;
  together(
      [&] {
        stop = true;
        changed.notify_all();
      },
      [&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return stop.load(); }); // here
      });
}

void poll_without_a_notification() {
  together(
      [] {
        const std::lock_guard lock(mutex);
        ready = true;
      },
      [] {
        std::unique_lock lock(mutex);
        while (!ready) changed.wait_for(lock, 10ms);
      });
}
CASE(time_outs_rescue_a_poller) { // verified
  poll_without_a_notification();
}
CASE(time_outs_hide_a_lost_wake_up) { // no-deadlock --time-outs never
  poll_without_a_notification();
}

CASE(any_timed_wait_may_expire) { // assertions
  together(announce, [] {
    std::unique_lock lock(mutex);
    assert(changed.wait_for(lock, 1h, [] { return ready; })); // here
  });
}

CASE(time_out_leaves_the_clock_past_its_deadline) { // verified
  std::unique_lock lock(mutex);
  const auto deadline = Clock::now() + 5s;
  assert(!changed.wait_until(lock, deadline, [] { return ready; }));
  assert(Clock::now() >= deadline);
  const auto start = Clock::now();
  std::this_thread::sleep_for(2s);
  assert(Clock::now() - start >= 2s);
}

CASE(time_may_pass_at_any_moment) { // assertions
  const auto start = Clock::now();
  assert(Clock::now() - start < 1s); // here
}

CASE(polls_with_fresh_deadlines) { // verified
  const auto start = Clock::now();
  together(announce, [] {
    std::unique_lock lock(mutex);
    while (!ready) changed.wait_until(lock, Clock::now() + 1ms);
  });
  while (Clock::now() < start + 1s) {
  }
}

CASE(keeps_every_timestamp) { // incomplete
  for (std::vector<Clock::time_point> times;; std::this_thread::sleep_for(1s))
    times.push_back(Clock::now());
}

CASE(atomic_wait) { // verified
  std::atomic<long> flag = 0;
  together(
      [&] {
        data = 1;
        flag = 1;
        flag.notify_one();
      },
      [&] {
        flag.wait(0);
        assert(data == 1);
      });
}

CASE(atomic_notified_too_early) { // no-deadlock
  std::atomic<bool> flag = false;
  together(
      [&] {
        flag.notify_one();
        flag = true;
      },
      [&] {
        flag.wait(false); // here
      });
}

CASE(semaphore_as_a_lock) { // verified
  std::binary_semaphore turn(1);
  twice([&] {
    if (!turn.try_acquire_for(1s)) turn.acquire();
    ++data;
    turn.release();
  });
  assert(data == 2);
}

CASE(semaphore_admits_two) { // no-data-race
  std::counting_semaphore<2> turn(2);
  twice([&] {
    turn.acquire();
    ++data; // here
    turn.release();
  });
}

CASE(latch_and_barrier) { // verified
  std::latch started(1);
  std::barrier met(2);
  together(
      [&] {
        data = 1;
        started.count_down();
        met.arrive_and_wait();
        assert(data == 2);
      },
      [&] {
        started.wait();
        ++data;
        met.arrive_and_wait();
      });
}

CASE(latch_counted_short) { // no-deadlock
  std::latch done(3);
  twice([&] { done.count_down(); });
  done.wait(); // here
}

CASE(call_once_after_a_throw) { // verified
  std::once_flag once;
  twice([&] {
    try {
      std::call_once(once, [] {
        if (++data == 1) throw 1;
      });
    } catch (int) {
    }
  });
  assert(data == 2);
}

CASE(futures) { // verified
  std::promise<int> promise;
  auto doubled = std::async(std::launch::async, [&] { return 2 * promise.get_future().get(); });
  promise.set_value(21);
  while (doubled.wait_for(1ms) != std::future_status::ready) {
  }
  assert(doubled.get() == 42);
}

CASE(future_carries_an_exception) { // verified
  struct Failure {
    std::string text = "long enough to be on the heap";
  };
  std::promise<void> promise;
  std::future<void> future = promise.get_future();
  together(
      [&] { std::promise(std::move(promise)).set_exception(std::make_exception_ptr(Failure())); },
      [&] {
        try {
          future.get();
          assert(false);
        } catch (const Failure& failure) {
          assert(failure.text[0] == 'l');
        }
      });
}

CASE(signals_at_thread_exit) { // verified
  std::promise<int> promise;
  std::future<int> future = promise.get_future();
  together(
      [&] {
        promise.set_value_at_thread_exit(1);
        std::unique_lock lock(mutex);
        ready = true;
        std::notify_all_at_thread_exit(changed, std::move(lock));
        data = 2;
      },
      [&] {
        assert(future.get() == 1 && data == 2);
        std::unique_lock lock(mutex);
        changed.wait(lock, [] { return ready; });
      });
}

CASE(broken_promise) { // no-uncaught-exception
  auto future = std::promise<int>().get_future();
  future.get(); // here
}

CASE(promise_never_kept) { // no-deadlock
  std::promise<int> promise;
  promise.get_future().get(); // here
}

CASE(jthread_stops) { // verified
  std::condition_variable_any never;
  const std::jthread waiter([&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    assert(!never.wait(lock, stop, [] { return false; }));
  });
}

CASE(jthread_ignores_the_stop) { // no-livelock
  const std::jthread sleeper([] {
    while (true) std::this_thread::sleep_for(1ms);
  });
}

CASE(each_spins_for_the_other) { // no-livelock
  std::atomic<bool> left = false;
  std::atomic<bool> right = false;
  const auto enter = [](std::atomic<bool>& mine, std::atomic<bool>& theirs) {
    mine = true;
    while (theirs) std::this_thread::yield();
    mine = false;
  };
  together([&] { enter(left, right); }, [&] { enter(right, left); });
}
