// Programs that crash, or never end.
#include <atomic>
#include <vector>

#include "cases.h"
#include "together.hpp"

std::atomic<int> flag = 0;
int data = 0;
int seven = 7;

CASE(null_pointer) { // no-crash
  static std::atomic<int*> pointer = &seven;
  together([] { pointer = nullptr; },
           [] {
             if (pointer != nullptr) data = *pointer; // here
           });
}

CASE(past_the_end) { // no-crash
  std::vector<int> numbers(2);
  numbers[2 + data] = 1; // here
}

CASE(divides_by_zero) { // no-crash
  flag = seven / data;  // here
}

int depth(int level) { return level < 0 ? 0 : depth(level + 1) + data; }
CASE(endless_recursion) { // incomplete
  flag = depth(0);
}

CASE(thread_is_never_joined) { // no-crash
  const std::thread forgotten([] {});
}

CASE(endless_loop) { // no-livelock
  while (data == 0) {
  }
}
