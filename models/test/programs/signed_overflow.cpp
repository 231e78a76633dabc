// flags: -w -std=c++17
#include <atomic>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <mutex>
#include <numeric>

#include "cases.h"
#include "together.hpp"

int one = 1;
int sink = 0;
std::atomic<bool> done;

CASE(sum) { // no-crash
  // says: a signed integer overflows: 2147483647 + 1 does not fit in 32 bits
  sink = INT_MAX + one; // here
}

CASE(test_that_an_optimiser_folds) { // no-crash
  const int most = INT_MAX * one;
  assert(most + 1 > most); // here
}

CASE(constants) {     // no-crash
  sink = INT_MIN - 1; // here
}

CASE(product_is_dropped) { // no-crash
  // says: 64 bits
  const long product = LONG_MAX * (one + 1); // here
}

CASE(negation) {                  // no-crash
  sink = std::abs(INT_MIN * one); // here
}

CASE(wider_than_a_word) {                                  // no-crash
  sink = (__int128{one} << 100) * (__int128{1} << 30) > 0; // here
}

CASE(in_the_library) { // no-crash
  const int numbers[] = {INT_MAX, one};
  sink = std::accumulate(numbers, numbers + 2, 0); // here
}

CASE(left_shift) { // no-crash
  // says: a left shift
  sink = -one << 1; // here
}

CASE(conversion) { // no-crash
  // says: floating-point
  sink = static_cast<int>(one * 3e9); // here
}

CASE(arithmetic_that_is_defined) { // verified
  std::atomic<int> wraps = INT_MAX;
  short narrow = SHRT_MAX;
  int result = 0;
  assert(++wraps == INT_MIN && ++narrow == SHRT_MIN && UINT_MAX + one == 0 && one << 31 < 0);
  assert(__builtin_add_overflow(INT_MAX, one, &result) && std::abs(-INT_MAX * one) == INT_MAX);
  assert(static_cast<unsigned>(-0.5 * one) == 0 && INT_MIN + one - 1 == INT_MIN);
}

CASE(times_are_no_large_numbers) { // verified
  using namespace std::chrono;
  const auto start = steady_clock::now();
  const auto end = steady_clock::now();
  assert((end - start) * 4 + (end - start) >= 0s);
  sink = static_cast<long>(duration<double>(end - start).count()) < 0;
}

CASE(number_only_looks_like_a_time) {   // no-crash
  sink = 0x7ffa0000 * one + 0x10000000; // here
}

// ---- Counts that the state leaves out

void add_after_one_of(int early, int late, int amount) {
  static std::mutex mutex;
  static int total;
  const auto set = [](int value) {
    const std::lock_guard lock(mutex);
    total = value;
  };
  together([=] { set(early); }, [=] { set(late); });
  done = true;
  total += amount;
}
CASE(counter_is_large_on_one_order) { // no-crash
  add_after_one_of(INT_MAX, 0, 1);
}
CASE(counter_is_large_on_the_other) { // no-crash
  add_after_one_of(0, INT_MAX, 1);
}
CASE(amount_is_large_on_one_order) { // no-crash
  add_after_one_of(1, 0, INT_MAX);
}
CASE(amount_is_large_on_the_other) { // no-crash
  add_after_one_of(0, 1, INT_MAX);
}

CASE(counts_the_rounds_of_a_wait) { // verified --time-limit 60
  static int turns;
  together(
      [] {
        int sum = 0;
        for (int rounds = 0; !done; ++rounds) {
          sum += one;
          turns += one;
        }
      },
      [] { done = true; });
}

CASE(sums_large_numbers_in_a_wait) { // incomplete
  static int step = 10'000'000;
  together(
      [] {
        for (int sum = 0; !done;) sum += step;
      },
      [] { done = true; });
}
