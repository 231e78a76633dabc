// Faults that an optimiser would delete or fold, since they are undefined or change no value.
// flags: -w
#include <atomic>
#include <bit>
#include <climits>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <string>
#include <vector>

#include "cases.h"
#include "together.hpp"

int data = 0;

class Stack {
public:
  void push(int item) {
    const std::lock_guard hold(lock_);
    items_.push_back(item);
  }
  std::size_t size() const { return items_.size(); }

private:
  std::mutex lock_;
  std::vector<int> items_;
};

CASE(result_of_a_getter_is_dropped) { // no-data-race
  Stack stack;
  together([&] { stack.push(1); },
           [&] {
             static_cast<void>(stack.size()); // here
           });
}

CASE(copy_of_a_structure_is_dropped) { // no-data-race
  static struct {
    int x, y;
  } point;
  together([] { point.y = 1; },
           [] {
             const auto copy = point; // here
           });
}

CASE(result_of_a_pure_function_is_dropped) { // no-data-race
  static char text[4] = "a";
  together([] { text[0] = 'b'; },
           [] {
             std::strlen(text); // here
           });
}

CASE(read_cancels_out) { // no-data-race
  together([] { data = 1; },
           [] {
             assert(data * 0 == 0); // here
           });
}

CASE(writes_what_it_read) { // no-data-race
  together([] { data = data; }, [] { assert(data == 0); });
}

CASE(second_read_follows_a_delete) { // no-use-after-free
  const int* const value = new int(1);
  const int first = *value;
  delete value;
  const int second = *value; // here
}

CASE(dropped_read_of_null) { // no-crash
  const int* const nowhere = nullptr;
  const int value = *nowhere; // here
}

// If the dropped read counted as a look at the counter, the states would never end.
CASE(dropped_read_of_a_counter) { // verified --time-limit 60
  static long turns;
  static std::atomic<bool> done;
  together(
      [] {
        while (!done) {
          const long seen = turns;
          ++turns;
        }
      },
      [] { done = true; });
}

int quotient(int left, int right) { return left / right; }

CASE(divides_by_a_known_zero) { // no-crash
  // says: divides by zero
  quotient(0, 0); // here
}

CASE(divides_two_constants) { // no-crash
  const int count = 0;
  data = 6 / count; // here
}

CASE(quotient_overflows) { // no-crash
  // says: by -1
  quotient(INT_MIN, -1); // here
}

CASE(shifts_too_far) { // no-crash
  int bits = 32;
  data = 1 << bits; // here
}

CASE(counts_the_zeros_of_zero) { // no-crash
  data = __builtin_ctz(data);    // here
}

CASE(format_lacks_an_argument) { // no-crash
  // says: more arguments
  std::printf("%d %*d\n", 1, 2); // here
}

CASE(assumes_what_is_false) {  // no-crash
  __builtin_assume(data == 1); // here
}

CASE(guarded_arithmetic) { // verified
  assert(quotient(INT_MIN, 1) == INT_MIN && quotient(INT_MAX, -1) == -INT_MAX);
  assert(__builtin_ffs(data) == 0 && std::countl_zero(0U + data) == 32);
  assert((data != 0 ? 6 / data : 0) == 0 && (1U << (31 + data)) != 0);
}

struct Large {
  long values[5];
};
[[gnu::noinline]] long change_a_copy(Large large) { return ++large.values[data]; }

CASE(argument_in_memory_is_a_copy) { // verified
  Large large{};
  long (*volatile const call)(Large) = change_a_copy;
  assert(change_a_copy(large) == 1 && call(large) == 1 && large.values[0] == 0);
}
