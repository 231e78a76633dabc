// Uninitialised values that steer a program. uninitialised_copies.cpp has those that do not.
// flags: -w
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <memory>
#include <sstream>
#include <vector>

#include "cases.h"
#include "together.hpp"

int zero = 0;
int sink = 0;

CASE(set_on_one_schedule_only) { // no-uninitialised-read
  // says: a condition depends on a value that was never initialised
  static std::atomic<bool> ready;
  int status;
  std::thread worker([] { ready = true; });
  if (ready) status = 200;
  worker.join();
  assert(status == 200); // here
}

// The two schedules end with the same bytes, and differ only in whether those are defined.
CASE(definedness_is_part_of_the_state) { // no-uninitialised-read
  static std::atomic<int> turn;
  const std::unique_ptr<int> value(new int);
  together([&] { ++turn == 1 ? void(*value = 0) : void(); }, [] { ++turn; });
  ++turn;
  assert(*value == 0); // here
}
CASE(whichever_schedule_comes_first) { // no-uninitialised-read
  static std::atomic<int> turn;
  const std::unique_ptr<int> value(new int);
  together([&] { ++turn == 2 ? void(*value = 0) : void(); }, [] { ++turn; });
  ++turn;
  assert(*value == 0); // here
}

CASE(from_malloc) { // no-uninitialised-read
  const int* const value = static_cast<int*>(std::malloc(sizeof(int)));
  assert(*value == 0); // here
}

CASE(beyond_what_realloc_kept) { // no-uninitialised-read
  auto* const values = static_cast<int*>(std::realloc(std::calloc(1, sizeof(int)), 8));
  assert(values[0] == 0);
  assert(values[1] == 0); // here
}

CASE(member_that_the_constructor_forgets) { // no-uninitialised-read
  struct Worker {
    Worker() : id(1) {}
    int id;
    bool stopping;
  };
  const std::vector<Worker> workers(2);
  const std::vector<Worker> copies = workers;
  if (copies[1].stopping) sink = 1; // here
}

CASE(member_of_an_exception) { // no-uninitialised-read
  struct Error {
    Error() {}
    int code;
  };
  try {
    throw Error();
  } catch (const Error& error) {
    assert(error.code == 0); // here
  }
}

CASE(member_is_compared_with_a_constant) { // no-uninitialised-read
  struct {
    int set, unset;
  } pair;
  pair.set = 1;
  assert(pair.unset != 1); // here
}

CASE(member_beside_a_stream) { // no-uninitialised-read
  struct Logger {
    std::ostringstream text;
    bool is_closed;
  } logger;
  logger.text << 1;
  assert(!logger.is_closed); // here
}

CASE(bit_field_beside_a_defined_one) { // no-uninitialised-read
  struct {
    unsigned set : 3;
    unsigned unset : 3;
  } bits;
  bits.set = 1;
  assert(bits.set == 1);
  assert(bits.unset == 0); // here
}

CASE(variable_of_the_next_round) { // no-uninitialised-read
  for (int round = 0; round < 2; ++round) {
    int value;
    if (round == 0) value = 1;
    assert(value == 1); // here
  }
}

CASE(as_an_index) { // no-uninitialised-read
  // says: an address
  static int table[2];
  int index;
  sink = (&table[0])[index]; // here
}

CASE(as_a_pointer) { // no-uninitialised-read
  int* pointer;
  *pointer = 1; // here
}

CASE(as_a_divisor) { // no-uninitialised-read
  int count;
  sink = 6 / count; // here
}

CASE(in_a_switch) { // no-uninitialised-read
  int kinds[2];
  kinds[0] = 1;
  switch (kinds[1 + zero]) { // here
  case 1: sink = 5; break;
  case 2: ++sink; break;
  case 3: --sink; break;
  }
}

CASE(as_an_exit_status) { // no-uninitialised-read
  int status;
  std::exit(status); // here
}

CASE(as_a_size) { // no-uninitialised-read
  std::size_t size;
  std::free(std::malloc(size)); // here
}

CASE(printed_by_printf) { // no-uninitialised-read
  double mean;
  std::printf("%f\n", mean * 2); // here
}

CASE(printed_by_a_stream) { // no-uninitialised-read
  int sum;
  sum += 1;
  std::cout << sum; // here
}

CASE(text_has_no_end) { // no-uninitialised-read
  char text[8];
  std::memcpy(text, "ab", 2);
  std::printf("%s\n", text); // here
}

struct Pair {
  char set;
  long unset;
};
[[gnu::noinline]] Pair pass_on(Pair pair) { return pair; }

CASE(through_arguments_and_results) { // no-uninitialised-read
  Pair pair;
  pair.set = 1;
  const std::function<Pair(Pair)> indirect = pass_on;
  const Pair result = indirect(pass_on(pair));
  assert(result.set == 1);
  assert(result.unset == 0); // here
}

CASE(through_an_atomic) { // no-uninitialised-read
  static std::atomic<int> shared;
  together(
      [] {
        int unset;
        shared = unset;
      },
      [] {
        assert(shared == 0); // here
      });
}

CASE(counter_starts_undefined) { // no-uninitialised-read
  int* const count = new int;
  twice([=] { std::atomic_ref(*count).fetch_add(1); });
  assert(*count == 2); // here
}
