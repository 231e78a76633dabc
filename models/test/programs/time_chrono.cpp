// Sleeps and deadlines on the clocks of C++.
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <future>
#include <mutex>
#include <semaphore>
#include <utility>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono;
using std::this_thread::sleep_for;

std::mutex mutex;
std::condition_variable changed;
std::atomic<bool> done = false;
int hits = 0;

steady_clock::time_point now() { return steady_clock::now(); }

CASE(deadline_outlives_a_sleep) { // no-data-race
  const auto expires = now() + 1h;
  twice([&] {
    sleep_for(1ms);
    if (now() < expires) ++hits; // here
  });
}

CASE(third_round_of_polling) { // assertions
  int rounds = 0;
  for (const auto deadline = now() + 10ms; now() < deadline; sleep_for(4ms))
    assert(++rounds < 3); // here
}

CASE(no_fourth_round_of_polling) { // verified
  int rounds = 0;
  for (const auto deadline = now() + 10ms; now() < deadline; sleep_for(4ms)) assert(++rounds < 4);
}

CASE(only_the_shorter_deadline_has_passed) { // assertions
  const auto start = now();
  sleep_for(1ms);
  const auto later = now();
  assert((later > start + 1s) == (later > start + 1min)); // here
}

CASE(deadlines_pass_in_order) { // verified
  const auto start = now();
  if (now() > start + 1min) assert(now() > start + 1s);
}

CASE(time_falls_into_a_window) { // assertions
  // says: at these times after its start: 0 ns, 10.000001 ms
  const auto start = now();
  sleep_for(5ms);
  const auto elapsed = now() - start;
  assert(elapsed <= 10ms || elapsed >= 20ms); // here
}

CASE(sleep_skips_a_window) { // verified
  const auto start = now();
  sleep_for(20ms);
  const auto elapsed = now() - start;
  assert(elapsed <= 10ms || elapsed >= 20ms);
}

template <class Clock> auto time_of_ten_sleeps() {
  const auto start = Clock::now();
  for (int round = 0; round < 10; ++round) sleep_for(3ms);
  return Clock::now() - start;
}
CASE(sleeps_add_up) { // verified
  assert(time_of_ten_sleeps<steady_clock>() >= 30ms);
  assert(duration_cast<milliseconds>(time_of_ten_sleeps<system_clock>()).count() >= 30);
}
CASE(sleeps_may_be_exact) {                          // assertions
  assert(time_of_ten_sleeps<steady_clock>() > 30ms); // here
}

CASE(sleeps_of_two_threads_overlap) { // assertions
  const auto start = now();
  twice([] { sleep_for(10ms); });
  assert(now() - start > 10ms); // here
}

CASE(clock_is_monotonic_across_threads) { // verified
  auto latest = now();
  twice([&] {
    for (int round = 0; round < 2; ++round) {
      const std::lock_guard lock(mutex);
      const auto reading = now();
      assert(reading >= std::exchange(latest, reading));
    }
  });
}

CASE(reading_taken_before_the_lock) { // assertions
  auto latest = now();
  twice([&] {
    const auto reading = now();
    const std::lock_guard lock(mutex);
    assert(reading >= std::exchange(latest, reading)); // here
  });
}

CASE(polls_for_an_hour) { // verified
  const auto deadline = now() + 1h;
  together([] { done = true; },
           [&] {
             while (!done && now() < deadline) sleep_for(1ms);
             assert(done || now() >= deadline);
           });
}

CASE(two_poll_with_fresh_deadlines) { // verified
  const auto poll = [] {
    std::unique_lock lock(mutex);
    while (hits == 0) changed.wait_until(lock, now() + 10ms);
  };
  const std::jthread first(poll);
  const std::jthread second(poll);
  const std::lock_guard lock(mutex);
  hits = 1;
}

CASE(two_back_off) { // verified --jobs 2
  const auto poll = [] {
    auto pause = 1ms;
    for (const auto end = now() + 10s; !done && now() < end; pause = std::min(2 * pause, 64ms))
      sleep_for(pause);
  };
  const std::jthread first(poll);
  const std::jthread second(poll);
  done = true;
}

CASE(waits_for_the_time_that_is_left) { // verified
  const auto deadline = now() + 1s;
  twice([&] {
    std::unique_lock lock(mutex);
    while (changed.wait_for(lock, deadline - now()) == std::cv_status::no_timeout) {
    }
    assert(now() >= deadline);
  });
}

CASE(ticks_at_a_fixed_rate) { // verified
  together([] { done = true; },
           [] {
             for (auto next = now(); !done; assert(now() >= next))
               std::this_thread::sleep_until(next += 10ms);
           });
}

CASE(sleeps_until_a_date) { // verified
  const auto date = system_clock::now() + 1.5s;
  std::this_thread::sleep_until(date);
  assert(system_clock::now() >= date);
}

CASE(long_double_in_memory_keeps_its_reading) { // verified
  static decltype(now() + 1.5s) later;
  later = now() + 1.5s;
  std::this_thread::sleep_for(2s);
  assert(now() >= later);
}

CASE(long_double_in_memory_is_not_reached) { // assertions
  static decltype(now() + 1.5s) later;
  later = now() + 1.5s;
  std::this_thread::sleep_for(1s);
  assert(now() >= later); // here
}

CASE(each_time_out_takes_its_time) { // verified
  std::timed_mutex timed;
  std::binary_semaphore empty(0);
  std::promise<void> promise;
  const std::lock_guard held(timed);
  std::jthread([&] {
    const auto start = now();
    std::unique_lock lock(mutex);
    changed.wait_for(lock, 1s, [] { return false; });
    assert(!timed.try_lock_for(2s) && !empty.try_acquire_for(3s));
    assert(promise.get_future().wait_for(4s) == std::future_status::timeout);
    assert(now() - start >= 10s);
    assert(!empty.try_acquire_until(start + 1min) && now() - start >= 1min);
  });
}

CASE(time_out_leaves_a_later_deadline_open) { // assertions
  const auto start = now();
  std::binary_semaphore empty(0);
  assert(empty.try_acquire_for(1s) || now() > start + 1s); // here
}

CASE(waits_for_a_moment_that_is_gone) { // no-livelock
  const auto start = now();
  while (now() - start > 5ms) sleep_for(1ms);
}

CASE(retries_until_a_sleep_is_short) { // no-livelock
  for (bool is_first = true;; is_first = false) {
    const auto start = now();
    if (!is_first) sleep_for(10ms);
    done = true;
    if (now() - start < 5ms) return;
  }
}

CASE(retries_until_many_sleeps_are_short) { // no-livelock
  while (time_of_ten_sleeps<steady_clock>() >= 29ms) {
  }
}

/// Only the first attempt does without the sleeps.
void retry_until_quicker_than(milliseconds limit) {
  for (;;) {
    const auto start = now();
    for (int sleeps = done.exchange(true) ? 3 : 0; sleeps > 0; --sleeps) sleep_for(2ms);
    done = true;
    done = true;
    if (now() - start < limit) return;
  }
}
CASE(later_attempts_are_too_slow) { // no-livelock
  retry_until_quicker_than(5ms);
}
CASE(later_attempts_may_be_quick_enough) { // verified
  retry_until_quicker_than(7ms);
}

CASE(polls_for_an_hour_again_and_again) { // no-livelock
  for (;;) {
    for (const auto deadline = now() + 1h; now() < deadline;) sleep_for(1ms);
  }
}

CASE(counts_a_hundred_rounds) { // verified
  for (const auto deadline = now() + 100ms; now() < deadline; sleep_for(1ms)) done = ++hits < 0;
}

CASE(deadline_overflows) { // no-crash
  // says: holds a time overflows
  const auto deadline = now() + steady_clock::duration::max(); // here
  assert(now() < deadline);
}

CASE(wait_for_ever_overflows) { // no-crash --time-outs never
  std::unique_lock lock(mutex);
  changed.wait_for(lock, steady_clock::duration::max()); // here
}

CASE(keeps_the_longest_time) { // verified
  nanoseconds longest{};
  nanoseconds total{};
  for (int round = 1; round <= 2; ++round) {
    const auto start = now();
    sleep_for(round * 1ms);
    const auto elapsed = now() - start;
    longest = std::max(longest, elapsed);
    total += elapsed;
  }
  assert(total >= 3ms && longest >= 1ms);
}

CASE(times_in_atomics) { // verified
  std::atomic<steady_clock::time_point> latest = now();
  std::atomic<long> total = 0;
  const auto start = latest.load();
  twice([&] {
    sleep_for(1ms);
    const auto reading = now();
    total += (reading - start).count();
    for (auto old = latest.load();
         old < reading && !latest.compare_exchange_strong(old, reading);) {
    }
  });
  assert(latest.load() >= start + 1ms && total >= 2'000'000);
}

CASE(two_readings_may_be_equal) { // assertions
  std::atomic<steady_clock::time_point> first = now();
  auto second = now();
  assert(!first.compare_exchange_strong(second, {})); // here
}
