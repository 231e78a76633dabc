// Reads of an object as another type, and the ways that the aliasing rules allow.
// flags: -w
#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <sstream>
#include <variant>
#include <vector>

#include "cases.h"
#include "together.hpp"

int zero = 0;
long sink = 0;

struct Pair {
  int whole;
  float part;
};
enum class Colour { red, green };

template <class T> __attribute__((noinline)) T read_as(const void* object) {
  return *static_cast<const T*>(object);
}

CASE(local_float_as_an_int) { // no-crash
  // says: a float is read as an int
  float number = 1;
  sink = *reinterpret_cast<int*>(&number); // here
}

CASE(float_is_written_as_an_int) { // no-crash
  // says: a float is written as an int
  float number = 1;
  *reinterpret_cast<unsigned*>(&number) = 0; // here
  assert(number == 0);
}

CASE(long_as_a_long_long) { // no-crash
  long number = 1;
  sink = *reinterpret_cast<long long*>(&number); // here
}

CASE(halves_as_a_whole) { // no-crash
  std::uint16_t halves[2] = {1, 2};
  sink = *reinterpret_cast<std::uint32_t*>(halves); // here
}

CASE(pointer_as_a_number) { // no-crash
  // says: a pointer is read as a long
  int* const pointer = &zero;
  sink = read_as<std::uintptr_t>(&pointer) != 0; // here
}

CASE(enumeration_as_an_int) { // no-crash
  // says: an enumeration is read as an int
  Colour colour = Colour::green;
  sink = read_as<int>(&colour); // here
}

double global = 1;
const float constants[] = {1, 2};

CASE(global_as_a_long) {         // no-crash
  sink = read_as<long>(&global); // here
}

CASE(constant_as_an_int) {                         // no-crash
  sink = *reinterpret_cast<const int*>(constants); // here
}

CASE(constant_through_a_call) {              // no-crash
  sink = read_as<int>(constants + 1 + zero); // here
}

static int bits_of_part(Pair pair) { return *reinterpret_cast<int*>(&pair.part); }

CASE(member_of_a_parameter) {     // no-crash
  sink = bits_of_part({zero, 1}); // here
}

CASE(member_of_a_copy) { // no-crash
  const std::vector<Pair> pairs(2, Pair{zero, 1});
  sink = read_as<int>(&pairs[1].part); // here
}

CASE(library_reads_the_elements) { // no-crash
  std::vector<float> numbers{1, 2};
  numbers.reserve(8);
  const int* const first = reinterpret_cast<int*>(numbers.data());
  sink = std::accumulate(first, first + 1, 0); // here
}

// Both schedules end with the same bytes, and only in one are they a float.
template <bool FloatStarts> void race_to_write_zero() {
  alignas(int) static char room[4];
  static std::atomic<int> turn;
  const auto write = [](auto value) {
    for (int free = 0; !turn.compare_exchange_strong(free, 1);) free = 0;
    new (room) decltype(value)(value);
    turn = 0;
  };
  if (FloatStarts) together([&] { write(0.0F); }, [&] { write(0); });
  else together([&] { write(0); }, [&] { write(0.0F); });
  together([] { turn = 1; }, [] { turn = 2; });
  sink = read_as<int>(room);
}

CASE(type_depends_on_the_schedule) { // no-crash
  race_to_write_zero<true>();
}

CASE(type_depends_on_the_other_schedule) { // no-crash
  race_to_write_zero<false>();
}

CASE(bytes_copies_and_twins) { // verified
  typedef int __attribute__((may_alias)) AnyInt;
  float number = 1;
  int bits = -1;
  assert(read_as<unsigned>(&bits) > 0 && read_as<std::byte>(&number) == std::byte{0});
  memcpy(&bits, &number, sizeof bits);
  assert(read_as<int>(&bits) == std::bit_cast<int>(number));
  assert(*reinterpret_cast<AnyInt*>(&number) == bits);
  *reinterpret_cast<AnyInt*>(&number) = 0;
  reinterpret_cast<unsigned char*>(&bits)[0] = 1;
  assert(read_as<float>(&number) == 0 && read_as<int>(&bits) % 2 == 1);
}

CASE(unions_are_copied_and_read) { // verified
  union Either {
    float part;
    int whole;
    short halves[2];
  };
  struct Tagged {
    int tag;
    Either value;
  } first{1, {.whole = 2}};
  const std::vector<Tagged> copies(2, first);
  assert(read_as<int>(&copies[1].value.whole) == 2 && copies[0].value.halves[zero] == 2);
  first.value.part = 1;
  assert(read_as<float>(&first.value.part) == 1 && first.value.whole != 0);
}

static Pair make_pair() { return {zero, 2}; }

CASE(parts_keep_their_own_types) { // verified
  struct Base {
    const int key = 1;
    float level = 2;
  };
  struct Derived : Pair {
    Derived() : Pair{1, 2} {}
  };
  const auto [whole, part] = make_pair();
  auto [key, level] = Base();
  ++level;
  union {
    float as_float = 1;
    int as_int;
  };
  const Derived originals[2];
  std::vector<Derived> copies(2);
  std::copy(std::rbegin(originals), std::rend(originals), copies.begin());
  assert(read_as<float>(&part) + read_as<float>(&level) + read_as<float>(&as_float) == 6);
  assert(read_as<float>(&copies[1].part) == 2);
}

CASE(storage_gets_another_type) { // verified
  long storage[2] = {1, 2};
  assert(*new (storage) double(1) == 1);
  const Pair pair{1, 2};
  assert(read_as<float>(&(new (storage + 1) Pair(pair))->part) == 2);
  std::istringstream("3") >> *new (storage) int;
  assert(read_as<int>(storage) == 3);
  std::variant<int, float> either = 1;
  either = 2.0F;
  std::atomic<float> sum = std::get<float>(either);
  sum += 1;
  std::atomic<Colour> colour = Colour::red;
  assert(sum == 3 && colour.exchange(Colour::green) == Colour::red);
}

CASE(local_is_only_used_as_another_type) { // no-crash
  // says: a float is written as an int
  float number;
  int* const bits = reinterpret_cast<int*>(&number);
  *bits = 1; // here
  sink = *bits;
}

CASE(global_is_only_used_as_another_type) { // no-crash
  // says: a double is written as a long
  *reinterpret_cast<long*>(&global) = 1; // here
  sink = read_as<long>(&global);
}

CASE(scalar_variable_gets_a_new_object) { // verified
  float number = 1;
  assert(read_as<int>(new (&number) int(2)) == 2);
  assert(read_as<long>(new (&global) long(3)) == 3);
}

CASE(float_is_loaded_as_an_atomic_int) { // no-crash
  // says: a float is read as an int
  Pair pair{1, 2};
  sink = std::atomic_ref(*reinterpret_cast<int*>(&pair.part)).load(); // here
}

CASE(double_is_cast_to_an_atomic) { // no-crash
  // says: a double is read as a long
  sink = reinterpret_cast<std::atomic<long>&>(global); // here
}

CASE(builtin_loads_another_type) {                                            // no-crash
  sink = __atomic_load_n(reinterpret_cast<long*>(&global), __ATOMIC_SEQ_CST); // here
}

CASE(atomics_load_their_own_types) { // verified
  static Pair pair{1, 2};
  int* pointer = &pair.whole;
  assert(std::atomic_ref(pair.part).load() == 2 && std::atomic_ref(global).load() == 1);
  assert(__atomic_load_n(reinterpret_cast<unsigned*>(&pair.whole), __ATOMIC_SEQ_CST) == 1);
  assert(*std::atomic_ref(pointer).load() == 1);
  union {
    int whole;
    float part;
  } either;
  new (&either.part) float(0);
  assert(__atomic_load_n(&either.whole, __ATOMIC_SEQ_CST) == 0);
}

CASE(float_is_updated_as_an_atomic_int) { // no-crash
  // says: a float is read as an int
  Pair pair{1, 2};
  ++reinterpret_cast<std::atomic<int>&>(pair.part); // here
}

CASE(double_is_stored_as_an_atomic_long) { // no-crash
  // says: a double is written as a long
  __atomic_store_n(reinterpret_cast<long*>(&global), 1, __ATOMIC_SEQ_CST); // here
}

CASE(builtin_loads_through_a_member) { // no-crash
  const struct {
    long* bits;
  } view{reinterpret_cast<long*>(&global)};
  sink = __atomic_load_n(view.bits, __ATOMIC_SEQ_CST); // here
}

CASE(atomics_update_their_own_types) { // verified
  static Pair pairs[2];
  static Pair* cursor = pairs;
  static long long count;
  static Colour colour;
  __atomic_fetch_add(&cursor, sizeof(Pair), __ATOMIC_SEQ_CST);
  assert(__sync_bool_compare_and_swap(&cursor, pairs + 1, nullptr));
  __sync_fetch_and_add(&count, 1);
  __atomic_add_fetch(&count, 1, __ATOMIC_SEQ_CST);
  Colour green = Colour::green;
  __atomic_store(&colour, &green, __ATOMIC_SEQ_CST);
  double old = 1, next = 2;
  assert(
      __atomic_compare_exchange(&global, &old, &next, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
  __atomic_load(&global, &old, __ATOMIC_SEQ_CST);
  std::atomic<Pair*> top = pairs;
  std::atomic_ref(top++->part) += 1;
  assert(count == 2 && old == 2 && pairs[0].part == 1 && top.exchange(cursor) == pairs + 1);
}

// ---- Arrays and structures

struct Halves {
  int low, high;
};

CASE(array_is_used_as_another_type) { // no-crash
  // says: a float is written as an int
  float numbers[2];
  reinterpret_cast<int*>(numbers)[zero] = 1; // here
}

CASE(object_from_new_is_used_as_another_type) { // no-crash
  const auto pair = std::make_unique<Pair>();
  *reinterpret_cast<int*>(&pair->part) = 1; // here
}

CASE(cleared_structure_keeps_its_types) { // no-crash
  Pair pair;
  memset(&pair, 0, sizeof pair);
  sink = read_as<int>(&pair.part); // here
}

CASE(structure_is_copied_as_another) { // no-crash
  // says: a float is read as an int
  Pair pair{zero, 1};
  const Halves halves = *reinterpret_cast<Halves*>(&pair); // here
  sink = halves.high;
}

CASE(array_member_is_copied_as_another) { // no-crash
  const std::array<float, 2> parts{1, 2};
  const auto wholes = reinterpret_cast<const std::array<int, 2>&>(parts); // here
  sink = wholes[0];
}

CASE(structure_is_assigned_as_another) { // no-crash
  static Pair pair;
  *reinterpret_cast<Halves*>(&pair) = {zero, 1}; // here
}

CASE(implicit_object_is_read_as_two_types) { // no-crash
  // says: an int is read as a float
  void* const block = calloc(1, sizeof(int));
  sink = read_as<int>(block);
  sink = read_as<float>(block); // here
}

CASE(memcpy_creates_objects) { // verified
  const Pair pair{1, 2};
  long storage[1];
  std::memcpy(storage, &pair, sizeof pair);
  assert(std::launder(reinterpret_cast<Pair*>(storage))->part == 2);
  void* const block = calloc(1, sizeof(int));
  assert(read_as<float>(block) == 0);
  memcpy(block, &pair.part, sizeof(int));
  assert(read_as<int>(block) != 0);
  free(block);
}

// ---- Pointers

namespace {
template <class T> struct Link {
  using Pointer = Link*;
  Pointer next = nullptr;
};
struct Item : Link<int> {};
} // namespace

CASE(derived_pointer_as_a_base_pointer) { // no-crash
  // says: a pointer is read as another
  Item item;
  Item* pointer = &item;
  sink = *reinterpret_cast<Link<int>**>(&pointer) != nullptr; // here
}

static void unlink_first(Link<int>*& first) { first = first->next; }

CASE(pointer_is_passed_by_another_reference) { // no-crash
  Item item;
  Item* first = &item;
  unlink_first(reinterpret_cast<Link<int>*&>(first)); // here
}

CASE(pointers_are_similar_or_void) { // verified
  Item item;
  Link<int>::Pointer first = &item;
  assert(read_as<const Link<int>*>(&first) == &item && read_as<void*>(&first) == &item);
  unlink_first(first);
  int* numbers = nullptr;
  assert(posix_memalign(reinterpret_cast<void**>(&numbers), 16, 16) == 0);
  free(read_as<std::uint32_t*>(&numbers));
  void* any = &item;
  assert(read_as<Item*>(&any) == &item);
}
