// Faults that only the source shows, since clang's code for them is that of a correct program.
// flags: -w
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cases.h"

int zero = 0;
long sink = 0;

template <class T> T& writable(const T& object) { return const_cast<T&>(object); }

template <class T> struct Room {
  T* get() { return reinterpret_cast<T*>(bytes); }
  alignas(16) unsigned char bytes[sizeof(T) + 16];
};

struct Point {
  void end() { this->~Point(); }
  int x, y;
};

// ---- Members

struct {
  int slots[2];
  int count;
} ring;

CASE(constexpr_view_overruns_its_array) { // no-crash
  constexpr std::span<int> view(ring.slots, 2);
  view.data()[zero + 2] = 1; // here
}

CASE(const_pointer_to_an_array_is_captured) { // no-crash
  int* const slots = ring.slots;
  [=] { slots[zero + 2] = 1; }(); // here
}

CASE(reference_stands_for_a_global) { // no-crash
  auto& same = ring;
  memset(same.slots, 0, sizeof ring); // here
}

CASE(binding_stands_for_an_array_of_a_global) { // no-crash
  auto& [slots, count] = ring;
  memset(slots, 0, sizeof ring); // here
}

[[gnu::noinline]] void set_next(int& number) { (&number)[1] = 1; }

CASE(reference_to_a_scalar_is_counted_on) { // no-crash
  Point point{};
  set_next(point.x); // here
}

template <class T> struct OtherAllocator : std::allocator<T> {
  OtherAllocator() = default;
  template <class Other> OtherAllocator(OtherAllocator<Other> /*other*/) {}
  template <class Other> struct rebind {
    using other = OtherAllocator<Other>;
  };
};

CASE(end_of_a_list_with_another_allocator) { // no-crash
  // says: is taken for an element
  const std::list<std::size_t, OtherAllocator<std::size_t>> numbers{1};
  sink = *numbers.end(); // here
}

// ---- Destroyed objects

struct Session {
  ~Session() { ++sink; }
  int id = 1;
};

CASE(pointer_to_a_member_goes_through_memory) { // no-use-after-free
  static int* volatile kept;
  Room<Session> room;
  kept = &(new (room.bytes) Session)->id;
  room.get()->~Session();
  *kept = 2; // here
}

CASE(library_keeps_a_reference_to_a_member) { // no-use-after-free
  Room<Session> room;
  const std::vector<std::reference_wrapper<int>> ids{(new (room.bytes) Session)->id};
  room.get()->~Session();
  ids[0].get() = 2; // here
}

CASE(plain_object_ends_itself) { // no-use-after-free
  Point point{};
  point.end();
  point.x = 1; // here
}

CASE(pointer_moves_on_as_its_object_ends) { // no-use-after-free
  Point points[2] = {};
  Point* next = points;
  next++->~Point();
  next->x = 1;
  points[0].x = 1; // here
}

Point origin;

CASE(plain_global_is_destroyed) { // no-use-after-free
  origin.~Point();
  origin.y = 1; // here
}

CASE(variable_is_destroyed_at_the_end_of_a_block) { // no-use-after-free
  using Number = long;
  Number number = 1;
  if (zero == 0) {
    number.~Number();
  }
  number = 2; // here
}

CASE(destroyed_pointer_is_written) { // incomplete
  // says: the next use of its storage
  int* pointers[2] = {};
  std::destroy_at(pointers + zero);
  pointers[0] = &zero;
}

CASE(destroyed_character_is_written) { // incomplete
  char letters[2] = {};
  std::destroy_at(letters + zero);
  letters[0] = 'a';
}

CASE(reset_optional_is_written_as_another_type) { // incomplete
  std::optional<int> number = 1;
  int& value = *number;
  number.reset();
  reinterpret_cast<float&>(value) = 2;
}

struct Greeter {
  void greet() const { ++sink; }
};

CASE(method_of_an_empty_class) { // no-use-after-free
  Room<Greeter> room;
  (new (room.bytes) Greeter)->~Greeter();
  room.get()->greet(); // here
}

struct Slot {
  void greet() const { ++sink; }
  void renew() { new (&session) Session; }
  Session session;
};

CASE(method_of_a_class_whose_member_also_ends_alone) { // no-use-after-free
  Room<Slot> room;
  Slot* const slot = new (room.bytes) Slot;
  slot->session.~Session();
  slot->renew();
  slot->~Slot();
  slot->greet(); // here
}

CASE(storage_of_ended_objects_is_used_again) { // verified
  Room<Greeter> room;
  for (int round = 0; round < 2; ++round) {
    (new (room.bytes) Greeter)->greet();
    room.get()->~Greeter();
  }
  (new (room.bytes) Session)->~Session();
  *reinterpret_cast<long*>(room.bytes) = 1; // elsewhere the program destroys a long
  Slot slot;
  slot.session.~Session();
  slot.greet();
  slot.renew();
}

// ---- Types

CASE(element_of_a_vector_is_used_as_another_type) { // no-crash
  // says: a float is written as an int
  std::vector<float> numbers(2);
  reinterpret_cast<int&>(numbers[1]) = 1; // here
}

CASE(element_that_is_made_again_is_used_as_another_type) { // no-crash
  std::vector<Session> sessions(1);
  sessions.clear();
  reinterpret_cast<float&>(sessions.emplace_back().id) = 1; // here
}

CASE(element_of_a_deque_is_used_as_another_type) { // no-crash
  std::deque<float> numbers{1, 2};
  reinterpret_cast<int&>(numbers[1]) = 1; // here
}

CASE(element_of_a_list_is_used_as_another_type) { // no-crash
  std::list<float> numbers(1);
  reinterpret_cast<int&>(numbers.front()) = 1; // here
}

CASE(object_of_make_shared_is_used_as_another_type) {     // no-crash
  reinterpret_cast<int&>(*std::make_shared<float>()) = 1; // here
}

CASE(temporary_is_used_as_another_type) { // no-crash
  float&& number = 1.0F + zero;
  reinterpret_cast<int&>(number) = 1; // here
}

template <class T> struct Node {
  T value;
};
namespace other {
struct Point {};
} // namespace other
enum class Colour {};
enum class Shape {};

template <class To, class From> void read_pointer_as() {
  From* pointer = nullptr;
  sink = reinterpret_cast<To*&>(pointer) != nullptr;
}

CASE(pointers_differ_in_a_template_argument) { // no-crash
  read_pointer_as<Node<float>, Node<int>>();   // here
}

CASE(pointers_differ_in_their_scope) {    // no-crash
  read_pointer_as<other::Point, Point>(); // here
}

CASE(pointers_lead_to_other_enumerations) { // no-crash
  read_pointer_as<Colour, Shape>();         // here
}

struct Message {
  int kind;
};
struct Ping : Message {
  int sequence;
};
struct Quit : Message {
  int status;
};

CASE(base_is_cast_to_the_wrong_class) { // no-crash
  // says: a member of a structure that is not there
  Room<Ping> room;
  Message* const message = new (room.bytes) Ping{{1}, 2};
  sink = static_cast<Quit*>(message)->status; // here
}

CASE(containers_lend_their_storage) { // verified
  std::vector<std::uint64_t> words(2);
  ++(new (words.data()) Point{1, 2})->y;
  const Ping ping{{1}, 2};
  memcpy(&words[1], &ping, sizeof ping);
  ++std::launder(reinterpret_cast<Ping*>(&words[1]))->sequence;
  std::deque<std::function<int()>> calls;
  for (int round = 0; round < 2; ++round) {
    if (round == 0) calls.push_back([part = 1.0F] { return int(part); });
    else calls.push_back([whole = 1] { return whole; });
    assert(calls.back()() == 1);
    calls.pop_back();
  }
}

// ---- const

struct Record {
  const int id;
  int uses;
};

CASE(member_in_raw_storage) { // incomplete
  // says: destroy the object first
  Room<Record> room;
  writable((new (room.bytes) Record{zero, 0})->id) = 2;
}

CASE(member_of_a_variable_that_is_made_again) { // no-crash
  Record record{zero, 0};
  writable(std::construct_at(&record, 1, 0)->id) = 2; // here
}

CASE(member_of_an_aggregate_temporary) { // no-crash
  writable(Record{zero, 0}.id) = 2;      // here
}

CASE(member_of_an_exception) { // incomplete
  try {
    throw Record{zero, 0};
  } catch (Record& record) {
    writable(record.id) = 2;
  }
}

thread_local Record blank_record{};

CASE(member_of_a_thread_local_with_no_constructor) { // no-crash
  writable(blank_record.id) = 2;                     // here
}

struct Flags {
  unsigned fixed : 3;
  mutable unsigned hits : 3;
  int after;
};

CASE(neighbour_of_a_mutable_bit_field) { // no-crash
  const Flags flags{1, 0, zero};
  ++flags.hits;
  writable(flags).fixed = 2; // here
}

CASE(variable_of_a_condition) {                    // no-crash
  if (const int one = zero + 1) writable(one) = 2; // here
}

CASE(variable_of_a_loop) {                                   // no-crash
  for (const Point point : {Point{}}) writable(point).x = 2; // here
}

CASE(parameter_is_changed_before_the_body) { // no-crash
  struct Greedy {
    explicit Greedy(const int given) : taken(writable(given)++) {}
    int taken;
  };
  Greedy greedy(zero); // here
}

CASE(raw_storage_goes_on_to_other_objects) { // verified
  Room<Record> room;
  ++(new (room.bytes) Record{zero, 0})->uses;
  reinterpret_cast<Point*>(room.bytes)->x = 1;
  new (room.bytes) Record{zero, 0};
  *reinterpret_cast<void**>(room.bytes) = nullptr;
  std::destroy_at(new (room.bytes) Record{zero, 0});
  memset(room.bytes, 0, sizeof room.bytes);
}
