// flags: -w
#include <array>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <vector>

#include "cases.h"

int zero = 0;
int sink = 0;

struct Stats {
  long started, failed, done;
};

/// Hides the array's type, so that only the bounds of the whole object are known.
template <class T> [[gnu::noinline]] T& element(T* first, long index) { return first[index]; }

CASE(member_of_the_element_past_the_end) { // no-crash
  auto* const stats = static_cast<Stats*>(std::calloc(2, sizeof(Stats)));
  const std::vector<long> neighbour(2);
  stats[2 + zero].done = 1; // here
}

CASE(jumps_exactly_into_another_block) { // no-crash
  // says: far outside a block from new
  std::vector<int> first(2);
  std::vector<int> second(2);
  first.data()[second.data() - first.data()] = 1; // here
}

CASE(walks_into_another_block) { // no-crash
  std::vector<char> first(2);
  std::vector<char> second(2);
  char* place = first.data();
  while (place != second.data()) ++place; // here
  *place = 1;
}

CASE(block_is_too_small_for_its_type) { // no-crash
  struct Large {
    char name[144];
    int count;
  };
  auto* const large = static_cast<Large*>(std::malloc(sizeof(Large*)));
  const std::vector<int> neighbour(16);
  large->count = 1; // here
}

CASE(before_the_start) { // no-crash
  // says: before the start
  std::vector<Stats> before(2);
  std::vector<Stats> stats(2);
  element(stats.data(), -1).started = 1; // here
}

CASE(global_array) { // no-crash
  // says: a global variable
  static int numbers[4];
  element(numbers, 4) = 1; // here
}

CASE(thread_local_array) { // no-crash
  // says: a thread-local variable
  thread_local int numbers[4];
  thread_local int others[4];
  element(others, 0) = 1;
  element(numbers, 4) = 1; // here
}

CASE(constant_array) { // no-crash
  // says: a constant
  static const int table[] = {1, 2, 3};
  sink = element(table, 3); // here
}

CASE(constant_with_a_known_index) { // no-crash
  const char* const text = "abc";
  sink = text[4]; // here
}

CASE(far_outside_a_constant) { // no-crash
  sink = element("abc", 200);  // here
}

CASE(local_array) { // no-crash
  // says: a local variable
  int numbers[4] = {};
  element(numbers, 4) = 1; // here
}

CASE(local_with_a_known_offset) { // no-crash
  int number = 0;
  int* const pointer = &number;
  pointer[1] = 1; // here
}

CASE(copy_into_a_local) { // no-crash
  char name[4];
  std::strcpy(name, "four"); // here
}

CASE(array_of_variable_length) { // no-crash
  int numbers[zero + 3];
  numbers[3] = 1; // here
}

CASE(into_the_next_member) { // no-crash
  // says: an index lies outside its array
  struct {
    int slots[2];
    int count;
  } ring{};
  ring.slots[2 + zero] = 1; // here
}

CASE(std_array_into_the_next_member) { // no-crash
  struct {
    std::array<int, 2> slots;
    int count;
  } ring{};
  ring.slots[2 + zero] = 1; // here
}

CASE(array_of_atomics) { // no-crash
  std::atomic<int> counts[2] = {};
  ++element(counts, 2); // here
}

CASE(array_of_mutexes) { // no-crash
  static std::mutex forks[2];
  element(forks, 2).lock(); // here
}

CASE(pointers_just_outside_are_harmless) { // verified
  struct Wide {
    int values[100];
  };
  const std::vector<Wide> rows(2, {{1}});
  int sum = 0;
  for (const Wide* row = &rows.back(); row != rows.data() - 1; --row) sum += row->values[0];
  const Wide* const from_one = &element(rows.data(), -1);
  const Wide* const end = &element(rows.data(), 2);
  assert(sum == 2 && element(from_one, 1).values[0] == 1 && end[-1].values[0] == 1);
  const char* const text = "abc";
  assert(text + 1000 + zero > text && (zero != 0 ? text + 1000 : text) == text);
}

CASE(last_member_may_be_longer) { // verified
  struct Message {
    int size;
    char text[4];
  };
  auto* const message = static_cast<Message*>(std::malloc(sizeof(Message) + 8));
  message->text[11 + zero] = 1;
  std::free(message);
}

CASE(every_kind_of_array_within_bounds) { // verified
  thread_local int own[2] = {1, 2};
  static const int table[] = {3, 4};
  const auto sum = [] {
    int varying[zero + 5000];
    varying[4999] = element(own, 1)++ + element(table, 1);
    assert(element(&varying[0], 4999) == 6);
  };
  std::thread(sum).join();
  sum();
}
