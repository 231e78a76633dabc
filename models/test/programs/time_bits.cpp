// The bytes of times, numbers that look like times, and seeds that vary from run to run.
#include <pthread.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <random>
#include <thread>
#include <variant>
#include <vector>

#include "cases.h"

using namespace std::chrono;

long ticks() { return steady_clock::now().time_since_epoch().count(); }
std::uint32_t millis() { return ticks() / 1'000'000; }

long wide;
std::uint32_t narrow;

CASE(reads_a_byte_in_memory) { // incomplete
  // says: single bytes of a time
  wide = ticks();
  assert(reinterpret_cast<const unsigned char*>(&wide)[7] != 0);
}

CASE(reads_a_byte_in_a_register) { // incomplete
  // says: 8 or 16 bits
  union {
    std::uint32_t whole;
    unsigned char bytes[4];
  } time{millis()};
  assert(time.bytes[3] != 0);
}

CASE(copies_a_part) { // incomplete
  // says: single bytes of a time
  wide = ticks();
  narrow = 0;
  memcpy(&narrow, &wide, 3);
  assert(narrow != 0);
}

CASE(overwrites_a_byte) { // incomplete
  // says: single bytes of a time
  narrow = millis();
  reinterpret_cast<unsigned char*>(&narrow)[3] = 0;
  assert(narrow != 0);
}

struct Event {
  bool is_urgent;
  char kind;
  std::uint32_t time;
};
[[gnu::noinline]] Event event_of(char kind) { return {true, kind, millis()}; }

CASE(hashes_a_structure_as_one_word) { // incomplete
  // says: cannot follow
  const Event event = event_of('a');
  memcpy(&wide, &event, sizeof wide);
  assert(wide >> 40 != 0);
}

int by_kind(const void* left, const void* right) {
  return static_cast<const Event*>(left)->kind - static_cast<const Event*>(right)->kind;
}

CASE(uses_the_bytes_around_a_time) { // verified
  Event events[] = {event_of('b'), event_of('a')};
  std::qsort(events, 2, sizeof(Event), by_kind);
  assert(events[0].is_urgent && events[0].kind == 'a');
  assert(static_cast<int>(events[0].time - events[1].time) >= 0);
  std::vector<std::variant<long, char>> slots{ticks()};
  slots[0] = 'x';
  assert(std::get<char>(slots[0]) == 'x');
}

CASE(counts_through_the_numbers_of_boxes) { // incomplete
  // says: equals by chance
  wide = ticks();
  for (narrow = 0x7ff9'ffff; narrow != 0x7ffb'0000;) ++narrow;
}

CASE(keeps_a_number_with_the_tag_of_a_box) { // verified
  narrow = 0x7ffa'1234;
  const std::uint32_t start = millis();
  ++narrow;
  assert(narrow % 0x100 == 0x35 && static_cast<int>(millis() - start) >= 0);
}

// Each of these assertions holds for nearly every seed.

CASE(seeds_rand_with_the_time) { // incomplete
  std::srand(std::time(nullptr));
  assert(std::rand() % 1000 != 0);
}

CASE(seeds_rand_r_with_the_time) { // incomplete
  unsigned state = std::time(nullptr);
  assert(rand_r(&state) % 1000 != 0);
}

CASE(seeds_rand_r_with_nothing) { // no-uninitialised-read
  unsigned state;
  assert(rand_r(&state) % 1000 != 0); // here
}

CASE(seeds_rand_r_with_an_address) { // incomplete
  unsigned state = reinterpret_cast<std::uintptr_t>(&state);
  assert(rand_r(&state) % 1000 != 0);
}

CASE(seeds_random_with_a_thread) { // incomplete
  srandom(pthread_self());
  assert(random() % 1000 != 0);
}

CASE(seeds_an_engine_with_the_time) { // incomplete
  std::mt19937 engine(ticks());
  assert(engine() % 1000 != 0);
}

CASE(seeds_an_engine_with_a_thread) { // incomplete
  std::mt19937_64 engine(std::hash<std::thread::id>()(std::this_thread::get_id()));
  assert(engine() % 1000 != 0);
}

CASE(seeds_an_engine_with_an_address) { // incomplete
  std::minstd_rand engine(reinterpret_cast<std::uintptr_t>(&wide));
  assert(engine() % 1000 != 0);
}

CASE(fixed_seeds_beside_a_clock) { // verified
  wide = ticks();
  std::mt19937 engine;
  engine.discard(9999);
  assert(engine() == 4'123'659'995);
  unsigned state = 1;
  assert(rand_r(&state) == 476'707'713);
}
