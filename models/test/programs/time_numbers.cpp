// Times in other types than those of <chrono>, and what the checker cannot follow.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <optional>
#include <random>
#include <sstream>
#include <thread>
#include <vector>

#include "cases.h"

using namespace std::chrono;
using std::this_thread::sleep_for;

template <class Duration> auto ticks() {
  return duration_cast<Duration>(steady_clock::now().time_since_epoch()).count();
}
std::uint32_t millis() { return ticks<milliseconds>(); }

/// By a clock that gives this type.
template <class Read> auto time_of_a_sleep(Read read, milliseconds time = 50ms) {
  const auto start = read();
  sleep_for(time);
  return read() - start;
}

CASE(narrow_ticks_move) {               // assertions
  assert(time_of_a_sleep(millis) < 10); // here
}

CASE(narrow_ticks_count_a_sleep) { // verified
  assert(time_of_a_sleep(millis) >= 50);
  const std::uint32_t deadline = millis() + 3'600'000;
  while (static_cast<std::int32_t>(millis() - deadline) < 0) sleep_for(1ms);
}

CASE(narrow_ticks_wrap_round) { // assertions
  const std::uint32_t start = millis();
  assert(millis() >= start); // here
}

CASE(nanoseconds_overflow_an_int) {                                  // assertions
  assert(static_cast<int>(time_of_a_sleep(ticks<nanoseconds>)) > 0); // here
}

CASE(whole_seconds_hide_a_sleep) {                    // assertions
  assert(time_of_a_sleep(ticks<seconds>, 999ms) > 0); // here
}

CASE(whole_seconds_tick_at_once) { // assertions
  const auto start = steady_clock::now();
  const auto passed = time_of_a_sleep(ticks<seconds>, 0ms);
  assert(passed == 0 || steady_clock::now() - start > 1us); // here
}

CASE(division_rounds_towards_zero) { // verified
  const auto start = steady_clock::now();
  const auto elapsed = steady_clock::now() - start;
  assert(duration_cast<seconds>(-elapsed) == -duration_cast<seconds>(elapsed));
  assert(elapsed % 1s < 1s && -elapsed % 1s <= 0s);
}

CASE(divides_by_no_time) { // no-crash
  std::printf("%ld", 1000 / time_of_a_sleep(ticks<seconds>));
}

CASE(switches_on_a_time) { // assertions
  switch (time_of_a_sleep(ticks<seconds>)) {
  case 0: break;
  case 7: assert(false); // here
  }
}

struct Span {
  std::uint32_t start;
  std::uint32_t end;
};
[[gnu::noinline]] Span span_of_a_sleep() {
  const std::uint32_t start = millis();
  sleep_for(5ms);
  return {start, millis()};
}
[[gnu::noinline]] std::optional<std::uint32_t> length_of(Span span) {
  return span.end - span.start;
}
CASE(ticks_share_a_register) { // verified
  assert(length_of(span_of_a_sleep()).value() >= 5);
}

CASE(ticks_in_a_message) { // verified
  std::vector<char> message(16);
  const auto sent = ticks<microseconds>();
  memcpy(&message[5], &sent, sizeof sent);
  sleep_for(1ms);
  const auto received = ticks<microseconds>();
  long stamp = 0;
  memcpy(&stamp, &message[5], sizeof stamp);
  assert(received - stamp >= 1000);
}

CASE(double_counts_a_sleep) { // verified
  assert(time_of_a_sleep(ticks<duration<double>>) >= 0.049999);
}

CASE(double_falls_into_a_window) { // assertions
  const double elapsed = time_of_a_sleep(ticks<duration<double>>);
  assert(elapsed < 0.1 || elapsed > 0.2); // here
}

CASE(float_counts_a_sleep) { // verified
  const duration<float, std::milli> elapsed = time_of_a_sleep(steady_clock::now);
  assert(elapsed.count() >= 50 && static_cast<int>(elapsed.count()) >= 49);
}

CASE(float_moves) {                                    // assertions
  assert(time_of_a_sleep(ticks<duration<float>>) < 1); // here
}

CASE(float_rounds_a_point_in_time) { // incomplete
  // says: rounding a time in floating point
  assert(time_of_a_sleep(ticks<duration<float>>) > 0);
}

CASE(prints_a_time) { // verified
  const auto elapsed = time_of_a_sleep(ticks<milliseconds>);
  std::cout << elapsed << ' ' << 1000.0 / static_cast<double>(elapsed) << '\n';
  std::printf("%ld\n", elapsed * elapsed);
}

CASE(keeps_the_text_of_a_time) { // incomplete
  // says: text
  std::ostringstream() << millis();
}

CASE(time_as_an_index) { // incomplete
  // says: as an index
  std::vector<int> counts(4);
  ++counts[millis() % 4];
}

CASE(time_as_a_seed) { // incomplete
  // says: cannot follow
  std::minstd_rand random(millis() ^ 1U);
  assert(random() % 2 == 0);
}

CASE(sleeps_before_the_first_reading) { // incomplete
  // says: only roughly
  sleep_for(1min);
  assert(ticks<seconds>() >= 60);
}

CASE(fault_that_no_times_lead_to) { // incomplete
  // says: only roughly
  const long first = time_of_a_sleep(ticks<nanoseconds>);
  const long second = time_of_a_sleep(ticks<nanoseconds>);
  assert(first <= second || 3 * first > second);
}

std::uint32_t centiseconds() { return ticks<duration<long, std::centi>>(); }

CASE(ticks_wrap_after_497_days) { // assertions
  const std::uint32_t start = centiseconds();
  assert(centiseconds() >= start); // here
}

CASE(date_overflows_an_int_in_2038) {          // assertions
  assert(static_cast<int>(time(nullptr)) > 0); // here
}

int milliseconds_of_a_sleep(milliseconds time) {
  return time_of_a_sleep(ticks<milliseconds>, time);
}

CASE(int_counts_a_day) { // verified
  assert(milliseconds_of_a_sleep(24h) >= 86'400'000);
}

CASE(int_overflows_if_a_long_sleep_is_late) {    // assertions
  assert(milliseconds_of_a_sleep(days(20)) > 0); // here
}

CASE(int_overflows_in_a_long_run) {         // assertions --run-days 30
  assert(milliseconds_of_a_sleep(1ms) > 0); // here
}

CASE(stopwatch_on_the_system_clock) { // verified
  assert(time_of_a_sleep(system_clock::now) >= 50ms);
}

CASE(system_clock_is_set_back) {                     // assertions --system-clock settable
  assert(time_of_a_sleep(system_clock::now) >= 0ms); // here
}

CASE(system_clock_is_set_forward) { // assertions --system-clock settable
  const auto start = steady_clock::now();
  std::this_thread::sleep_until(system_clock::now() + 1h);
  assert(steady_clock::now() - start >= 1s); // here
}

CASE(steady_clock_is_never_set) { // verified --system-clock settable
  std::this_thread::sleep_until(system_clock::now() + 1h);
  assert(time_of_a_sleep(steady_clock::now) >= 50ms);
}

CASE(signed_ticks_overflow) { // no-crash
  // says: holds a time overflows
  std::printf("%d", time_of_a_sleep([] { return static_cast<int>(millis()); }));
}
