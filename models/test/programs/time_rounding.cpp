// Times in floating point, with and without room for its rounding.
#include <sys/time.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono;
using std::this_thread::sleep_for;

nanoseconds time_of_a_sleep(milliseconds time) {
  const auto start = steady_clock::now();
  sleep_for(time);
  return steady_clock::now() - start;
}

CASE(one_rounding_needs_no_room) { // verified
  const nanoseconds elapsed = time_of_a_sleep(100ms);
  const duration<double> in_seconds = elapsed;
  const duration<double, std::milli> in_milliseconds = elapsed;
  assert(in_seconds.count() >= 0.1 && in_seconds >= 100ms && elapsed >= 0.1s);
  assert(static_cast<long>(in_milliseconds.count()) >= 100);
  assert(duration<float>(elapsed).count() >= 0.1F);
}

CASE(two_roundings_fall_short) { // incomplete
  // says: may come of rounding
  assert(duration<double>(time_of_a_sleep(1001ms)).count() * 1000 >= 1001);
}

CASE(truncation_falls_short) { // incomplete
  // says: may come of rounding
  assert(static_cast<int>(duration<double>(time_of_a_sleep(290ms)).count() * 100) >= 29);
}

CASE(truncation_has_room) { // verified
  assert(static_cast<int>(duration<double>(time_of_a_sleep(290ms)).count() * 100) >= 28);
}

double date() {
  timeval now;
  gettimeofday(&now, nullptr);
  return now.tv_sec + now.tv_usec * 1e-6;
}

CASE(dates_never_go_back) { // verified
  const double first = date();
  const double second = date();
  assert(second >= first && (second - first) * 1000 >= 0 && std::max(first, second) == second);
}

CASE(dates_count_a_sleep_with_room) { // verified
  const double start = date();
  sleep_for(50ms);
  assert(date() - start > 0.0499);
}

CASE(dates_count_a_sleep_without_room) { // incomplete
  // says: may come of rounding
  const double start = date();
  sleep_for(50ms);
  assert(date() - start >= 0.05);
}

CASE(near_dates_round_to_the_same) { // incomplete
  // says: may come of rounding
  const auto now = [] { return duration<double>(system_clock::now().time_since_epoch()); };
  const auto start = now();
  sleep_for(10ns);
  assert(now() > start);
}

CASE(deadline_stays_passed) { // verified
  std::atomic<bool> done = false;
  const double deadline = date() + 0.1;
  together([&] { done = true; },
           [&] {
             while (!done && date() < deadline) sleep_for(1ms);
             assert(done || date() >= deadline);
           });
}

CASE(deadline_is_not_the_start_and_the_duration) { // incomplete
  // says: may come of rounding
  const double start = date();
  while (date() < start + 0.1) sleep_for(1ms);
  assert(date() - start >= 0.1);
}

double seconds_of_a_sleep(milliseconds time) {
  timespec start;
  timespec end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  sleep_for(time);
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (end.tv_sec - start.tv_sec) + (end.tv_nsec - start.tv_nsec) / 1e9;
}

CASE(fields_add_up_with_room) { // verified
  assert(seconds_of_a_sleep(0ms) >= 0);
  assert(seconds_of_a_sleep(100ms) >= 0.0999);
}

CASE(fields_add_up_to_just_enough) { // verified
  assert(seconds_of_a_sleep(50ms) * 1000 >= 50);
}

CASE(fields_add_up_to_too_little) { // incomplete
  // says: may come of rounding
  static_assert(1 + -900'000'000 / 1e9 < 0.1);
  assert(seconds_of_a_sleep(100ms) >= 0.1);
}

CASE(floats_add_up_with_room) { // verified
  duration<float> total{};
  for (int round = 0; round < 2; ++round) total += time_of_a_sleep(10ms);
  assert(total.count() > 0.0199F);
}

CASE(waits_until_a_time_in_floating_point) { // verified
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const auto start = steady_clock::now();
  std::condition_variable().wait_until(lock, start + 1.5s, [] { return false; });
  assert(steady_clock::now() - start >= 1500ms);
}
