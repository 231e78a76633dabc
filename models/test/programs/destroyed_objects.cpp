// Uses of an object that was destroyed in place, and the ways to use its storage again.
// flags: -w
// sources: ../fixtures/tickets.cpp
#include <algorithm>
#include <array>
#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <utility>
#include <variant>
#include <vector>

#include "../fixtures/tickets.hpp"
#include "cases.h"
#include "together.hpp"

int sink = 0;

struct Session {
  Session() {}
  ~Session() { ++sink; }
  void greet() const { ++sink; }
  void rename(int next) { id = next; }
  Session* next;
  int id = 1;
  int unset;
};

struct Point {
  void move() { x = 2; }
  int x, y;
};

struct Named {
  std::string name;
  int age;
};

template <class T> struct Room {
  T* get() { return reinterpret_cast<T*>(bytes); }
  alignas(T) unsigned char bytes[sizeof(T)];
};

// ---- Destructor calls

CASE(member_is_assigned) { // no-use-after-free
  // says: written to after it was destroyed
  Room<Session> room;
  Session* const session = new (room.bytes) Session;
  session->~Session();
  session->id = 2; // here
}

CASE(element_of_a_member_is_assigned) { // no-use-after-free
  struct Counts {
    ~Counts() { ++sink; }
    int counts[2];
  };
  Room<Counts> room;
  new (room.bytes) Counts;
  room.get()->~Counts();
  room.get()->counts[1] = 2; // here
}

CASE(method_touches_nothing) { // no-use-after-free
  // says: used after it was destroyed
  const auto room = std::make_unique<Room<Session>>();
  std::destroy_at(std::construct_at(room->get()));
  room->get()->greet(); // here
}

CASE(variable_is_destroyed_twice) { // no-use-after-free
  Session session;
  session.~Session();
}

CASE(string_is_assigned) { // no-use-after-free
  Room<Named> room;
  Named* const named = new (room.bytes) Named{"a", 1};
  named->~Named();
  named->name.clear(); // here
}

CASE(virtual_destructor_is_called) { // no-use-after-free
  struct Base {
    virtual ~Base() = default;
    int id = 1;
  };
  Room<Base> room;
  Base* const base = new (room.bytes) Base;
  base->~Base();
  base->id = 2; // here
}

CASE(object_goes_back_to_its_pool) { // no-use-after-free
  static Room<Session> room;
  struct Pooled : Session {
    static void* operator new(std::size_t) { return room.bytes; }
    static void operator delete(void*) {}
  };
  Pooled* const pooled = new Pooled;
  delete pooled;
  pooled->id = 2; // here
}

// ---- The library's storage

CASE(number_of_a_reset_optional) { // no-use-after-free
  std::optional<int> number = 1;
  int& value = *number;
  number.reset();
  value = 2; // here
}

CASE(structure_of_a_reset_optional) { // no-use-after-free
  std::optional<Point> point = Point{1, 2};
  Point& value = *point;
  point = std::nullopt;
  value = {3, 4}; // here
}

CASE(method_of_a_reset_optional) { // no-use-after-free
  std::optional<Point> point = Point{1, 2};
  Point& value = *point;
  point.reset();
  value.move(); // here
}

CASE(number_of_a_deque) { // no-use-after-free
  std::deque<long> numbers{1, 2};
  long& first = numbers.front();
  numbers.pop_front();
  numbers.push_back(3);
  first = 4; // here
}

CASE(structure_of_a_cleared_deque) { // no-use-after-free
  std::deque<Point> points(2);
  Point* const last = &points.back();
  points.clear();
  memset(last, 0, sizeof *last); // here
}

CASE(object_of_a_cleared_deque) { // no-use-after-free
  std::deque<Session> sessions(1);
  Session& first = sessions.front();
  sessions.clear();
  first.rename(2); // here
}

CASE(old_alternative_of_a_variant) { // no-use-after-free
  std::variant<char, Session> either(std::in_place_index<1>);
  Session& session = std::get<1>(either);
  either = 'a';
  session.id = 2; // here
}

CASE(reset_races_with_a_write) { // no-data-race
  static std::optional<int> number = 1;
  together([&value = *number] { value = 2; }, [] { number.reset(); });
}

// ---- New objects

CASE(objects_are_made_again) { // verified
  struct Bare {
    ~Bare() { ++sink; }
    int id;
  };
  Room<Session> room;
  static Room<Named> other;
  for (int round = 0; round < 2; ++round) {
    Session* const session = new (room.bytes) Session;
    session->unset = round;
    session->~Session();
    Bare* const bare = new (room.bytes) Bare;
    bare->id = round;
    bare->~Bare();
    (new (room.bytes) Bare{round})->~Bare();
    (new (room.bytes) Point)->move();
    (new (other.bytes) Named{"a", round})->age = 2;
    std::destroy_at(other.get());
  }
  Session variable;
  variable.~Session();
  new (&variable) Session;
  variable.greet();
}

CASE(storage_holds_a_free_list) { // verified
  struct Link {
    Link* next = nullptr;
  };
  Room<Session> room;
  for (int way = 0; way < 4; ++way) {
    Session* const session = new (room.bytes) Session;
    session->greet();
    session->~Session();
    if (way == 0) reinterpret_cast<Link*>(session)->next = nullptr;
    if (way == 1) *reinterpret_cast<Session**>(session) = nullptr;
    if (way == 2) memset(session, 0xdd, sizeof *session);
    if (way == 3) room.bytes[8] = 1;
  }
}

CASE(buffer_is_wiped_by_its_owner) { // verified
  struct Wiper {
    ~Wiper() {
      std::destroy_at(reinterpret_cast<Session*>(bytes));
      for (std::size_t at = 0; at < sizeof bytes; ++at) bytes[at] = 0;
    }
    alignas(Session) char bytes[sizeof(Session)];
  } wiper;
  new (wiper.bytes) Session;
}

struct Holder {
  Holder() : session() {}
  ~Holder() { session.~Session(); }
  Session& get() { return session; }
  union {
    Session session;
  };
};

static void use(std::optional<Session> session, Holder holder) {
  session->unset = holder.session.unset = 1;
  holder.get().~Session();
  new (&holder.get()) Session;
}

CASE(temporaries_share_their_place) { // verified
  for (int round = 0; round < 2; ++round) use(std::optional<Session>(std::in_place), Holder());
}

CASE(library_fills_its_storage_again) { // verified
  std::optional<Point> point = Point{1, 2};
  std::optional<Named> named;
  std::deque<int> numbers{1, 2, 3};
  std::vector<Session> sessions(2);
  std::variant<int, Named> either;
  for (int round = 0; round < 2; ++round) {
    point.reset();
    point = round == 0 ? std::optional(Point{3, 4}) : std::optional<Point>(std::in_place);
    point->move();
    named.emplace().age = round;
    numbers.pop_back();
    numbers.pop_front();
    numbers.clear();
    numbers.resize(2);
    numbers.insert(numbers.begin(), 1, round);
    numbers.back() = numbers.front() = 5;
    sessions.pop_back();
    sessions.emplace_back().unset = round;
    either = Named{"a", 1};
    std::get<Named>(either).age = 2;
    either = 1;
  }
}

// ---- Storage that has had no element yet

/// Hands out the same bytes again once they are given back.
template <class T> struct ArenaAllocator {
  using value_type = T;
  ArenaAllocator() = default;
  template <class Other> ArenaAllocator(ArenaAllocator<Other> /*other*/) {}
  bool operator==(const ArenaAllocator&) const = default;
  T* allocate(std::size_t count) { return reinterpret_cast<T*>(bytes) + (used += count) - count; }
  void deallocate(T* first, std::size_t count) {
    if (first + count == reinterpret_cast<T*>(bytes) + used) used -= count;
  }
  alignas(T) static inline char bytes[256];
  static inline std::size_t used = 0;
};
using ArenaVector = std::vector<int, ArenaAllocator<int>>;

CASE(end_of_a_deque_is_written) { // no-use-after-free
  // says: where a container has no element
  std::deque<int> numbers{1, 2};
  *numbers.end() = 3; // here
}

CASE(place_before_a_deque_is_written) { // no-use-after-free
  std::deque<Point> points;
  points.push_front({1, 2});
  (&points.front() - 1)->y = 3; // here
}

CASE(capacity_in_an_arena_is_read) { // no-use-after-free
  ArenaVector numbers;
  numbers.reserve(4);
  numbers.push_back(1);
  sink = *numbers.end(); // here
}

CASE(popped_element_in_an_arena_is_written) { // no-use-after-free
  ArenaVector numbers{1, 2};
  numbers.pop_back();
  numbers.data()[1] = 3; // here
}

CASE(spare_bit_is_written) { // no-crash
  // says: past the last element
  std::vector<bool> bits(3);
  bits[3] = true; // here
}

CASE(containers_use_their_spare_storage) { // verified
  for (int round = 0; round < 2; ++round) {
    ArenaVector numbers;
    numbers.reserve(8);
    numbers.resize(2);
    numbers.insert(numbers.begin(), 2, round);
    numbers.erase(numbers.begin());
    numbers.assign(5, 1);
    std::fill(numbers.begin(), numbers.end(), numbers.back());
  }
  reinterpret_cast<int*>(ArenaAllocator<int>::bytes)[7] = 1;
  std::vector<bool> bits(64);
  bits.push_back(true);
  bits.front() = bits[64] = bits.back();
}

// ---- Writes by the library, and through a pointer to a member

CASE(fill_reaches_a_popped_element) { // no-use-after-free
  std::deque<int> numbers{1, 2};
  const auto old_end = numbers.end();
  numbers.pop_back();
  std::fill(numbers.begin(), old_end, 0); // here
}

CASE(copy_overruns_a_deque) { // no-use-after-free
  const int source[] = {1, 2, 3};
  std::deque<int> numbers(2);
  std::copy(source, source + 3, numbers.begin()); // here
}

CASE(fill_of_bytes_overruns_a_deque) { // no-use-after-free
  std::deque<char> letters(2);
  std::fill(letters.begin(), letters.end() + 1, 'a'); // here
}

CASE(fill_assigns_to_a_destroyed_object) { // no-use-after-free
  Room<Session> room;
  (new (room.bytes) Session)->~Session();
  std::fill_n(room.get(), 1, Session()); // here
}

CASE(swap_with_a_reset_optional) { // no-use-after-free
  std::optional<Point> point = Point{1, 2};
  Point& value = *point;
  Point other{3, 4};
  point.reset();
  std::swap(value, other); // here
}

CASE(algorithms_assign_to_live_elements) { // verified
  const int source[] = {1, 2, 3};
  std::deque<int> numbers(3);
  numbers.pop_back();
  std::copy(source, source + 3, std::back_inserter(numbers));
  std::copy(source, source + 3, numbers.begin() + 2);
  std::fill(numbers.begin(), numbers.end(), 0);
  std::swap(numbers.front(), numbers.back());
  std::optional<int> empty = 1, full = 2;
  empty.reset();
  std::swap(empty, full);
  Room<Session> room;
  (new (room.bytes) Session)->~Session();
  std::fill_n(reinterpret_cast<int*>(room.bytes), 4, 0);
}

[[gnu::noinline]] void set(int* number) { *number = 2; }

CASE(pointer_to_a_member_is_written) { // no-use-after-free
  Room<Session> room;
  int* const id = &(new (room.bytes) Session)->id;
  room.get()->~Session();
  *id = 2; // here
}

CASE(pointer_to_a_member_is_passed_on) { // no-use-after-free
  Room<Session> room;
  int* const id = &(new (room.bytes) Session)->id;
  room.get()->~Session();
  set(id); // here
}

CASE(pointer_to_a_member_serves_the_next_object) { // verified
  Room<Session> room;
  int* const id = &(new (room.bytes) Session)->id;
  room.get()->~Session();
  new (room.bytes) Session;
  set(id);
  room.get()->~Session();
  set(&reinterpret_cast<Point*>(room.bytes)->y);
}

CASE(member_is_passed_by_reference) { // no-use-after-free
  Room<Session> room;
  (new (room.bytes) Session)->~Session();
  std::exchange(room.get()->id, 2); // here
}

CASE(pointer_to_a_member_comes_from_another_file) { // no-use-after-free
  Room<Ticket> room;
  int* const number = number_of(new (room.bytes) Ticket);
  room.get()->~Ticket();
  *number = 2; // here
}

CASE(other_file_has_a_structure_of_the_same_layout) { // verified
  Room<Ticket> room;
  (new (room.bytes) Ticket)->~Ticket();
  *next_free_in(room.bytes) = 2;
}

CASE(tuple_assigns_to_a_reset_optional) { // no-use-after-free
  std::optional<int> number = 1;
  int& value = *number;
  number.reset();
  std::tie(value, sink) = std::pair(1, 2); // here
}

CASE(merge_overruns_a_deque) { // no-use-after-free
  const int source[] = {1, 2};
  std::deque<int> numbers(3);
  std::merge(source, source + 2, source, source + 2, numbers.begin()); // here
}

CASE(text_is_copied_to_a_popped_element) { // no-use-after-free
  std::deque<std::array<char, 4>> names(2);
  char* const last = names.back().data();
  names.pop_back();
  strcpy(last, "ab"); // here
}

CASE(stream_reads_into_a_reset_optional) { // no-use-after-free
  std::optional<int> number = 1;
  int& value = *number;
  number.reset();
  std::istringstream in("2");
  in >> value; // here
}

CASE(text_is_printed_to_a_popped_element) { // no-use-after-free
  std::deque<std::array<char, 4>> names(2);
  char* const last = names.back().data();
  names.pop_back();
  snprintf(last, 4, "%d", 1); // here
}

// ---- Whole objects, and those with no destructor

CASE(whole_object_is_assigned) { // no-use-after-free
  Room<Session> room;
  (new (room.bytes) Session)->~Session();
  *room.get() = Session(); // here
}

CASE(derived_class_has_the_destructor_of_its_base) { // no-use-after-free
  struct Guest : Session {
    long visits;
  };
  Room<Guest> room;
  (new (room.bytes) Guest)->~Guest();
  room.get()->visits = 1; // here
}

CASE(member_is_filled) { // no-use-after-free
  Room<Session> room;
  (new (room.bytes) Session)->~Session();
  memset(&room.get()->id, 0, sizeof(int)); // here
}

CASE(method_of_a_class_with_no_scalar) { // no-use-after-free
  struct Label {
    void greet() const { ++sink; }
    std::vector<int> numbers;
  };
  Room<Label> room;
  (new (room.bytes) Label)->~Label();
  room.get()->greet(); // here
}

CASE(method_of_a_class_of_arrays) { // no-use-after-free
  struct Table {
    ~Table() { ++sink; }
    void greet() const { ++sink; }
    float cells[2];
  };
  Room<Table> room;
  (new (room.bytes) Table)->~Table();
  room.get()->greet(); // here
}

CASE(plain_structure_is_destroyed) { // no-use-after-free
  struct Plain {
    int count;
  };
  Room<Plain> room;
  Plain* const plain = new (room.bytes) Plain{1};
  plain->~Plain();
  plain->count = 2; // here
}

template <class T> struct Box {
  T* place() { return &value; }
  void clear() { place()->~T(); }
  void set(T next) { new (place()) T(next); }
  ~Box() { ++sink; }
  T value{};
};

CASE(number_is_destroyed) { // no-use-after-free
  Box<short> box;
  box.clear();
  *box.place() = 2; // here
}

CASE(variable_with_no_destructor_is_destroyed) { // no-use-after-free
  using Number = short;
  Number number = 1;
  number.~Number();
  number = 2; // here
}

CASE(algorithm_copies_bytes_to_destroyed_numbers) { // no-use-after-free
  double numbers[2] = {};
  const double others[2] = {};
  std::destroy_n(numbers, 2);
  std::copy(others, others + 2, numbers); // here
}

CASE(variable_is_destroyed_on_one_path) { // verified
  using Number = short;
  Number number = 1;
  if (sink != 0) number.~Number();
  if (sink != 0) {
    number.~Number();
  }
  for (int round = 0; round < 2; ++round) {
    number = 2;
    number.~Number();
    new (&number) Number(3);
  }
  {
    Number number = 4;
    number.~Number();
    ++sink;
  }
  assert(number == 3);
}

template <class T> struct DestroyingAllocator : ArenaAllocator<T> {
  using ArenaAllocator<T>::ArenaAllocator;
  template <class Element> void destroy(Element* element) { element->~Element(); }
};

CASE(arena_of_a_list_is_used_for_numbers) { // verified
  unsigned* place = nullptr;
  {
    std::list<unsigned, DestroyingAllocator<unsigned>> numbers{1};
    place = &numbers.front();
  }
  *place = 2;
}

CASE(range_of_numbers_is_destroyed) { // no-use-after-free
  double numbers[3] = {};
  std::destroy(numbers + 1, numbers + 3);
  numbers[0] = 1;
  numbers[2] = 1; // here
}

CASE(plain_objects_are_made_again) { // verified
  Box<short> number;
  Box<std::string> text;
  number.clear(), text.clear();
  number.set(1), text.set("a");
  ++number.value;
  double numbers[3] = {};
  const double others[3] = {};
  std::destroy_n(numbers, 3);
  std::uninitialized_default_construct_n(numbers, 2);
  memcpy(numbers + 2, others, sizeof *others);
  numbers[1] = numbers[2] = 1;
  struct Cell {
    int count;
  };
  union {
    Cell cell;
    int other;
  } either{};
  std::destroy_at(&either.cell);
  either.cell = Cell{1};
  std::destroy_at(&either.cell);
  either.cell.count = 2;
}

// ---- Other uses of spare storage

CASE(end_of_a_deque_is_read_in_vain) { // no-use-after-free
  const std::deque<int> numbers{1, 2};
  const int unused = *numbers.end(); // here
}

CASE(capacity_in_an_arena_is_read_as_bytes) { // no-use-after-free
  std::vector<char, ArenaAllocator<char>> letters(2);
  letters.pop_back();
  sink = letters.data()[1]; // here
}

CASE(capacity_in_an_arena_is_copied) { // no-use-after-free
  ArenaVector numbers{1, 2};
  numbers.pop_back();
  int copy[2];
  memcpy(copy, numbers.data(), sizeof copy); // here
}

CASE(end_of_a_deque_is_written_as_another_type) { // no-use-after-free
  std::deque<int> numbers{1, 2};
  *reinterpret_cast<char*>(&numbers.back() + 1) = 3; // here
}

CASE(fill_covers_an_element_and_more) { // no-use-after-free
  std::deque<int> numbers{1, 2};
  memset(&numbers.front(), 0, 3 * sizeof(int)); // here
}

CASE(elements_are_copied_with_their_padding) { // verified
  struct Padded : Point {
    char last;
  };
  std::deque<Padded> padded(2);
  std::deque<long double> wide{1, 2};
  char bytes[32];
  memcpy(bytes, &padded.front(), 2 * sizeof(Padded));
  memcpy(bytes, &wide.front(), 2 * sizeof(long double));
  ArenaVector numbers{1, 2};
  numbers.pop_back();
  memcpy(bytes, ArenaAllocator<int>::bytes, sizeof bytes);
}

CASE(iterator_writes_a_spare_bit) { // no-crash
  // says: past the last element
  std::vector<bool> bits(3);
  *bits.end() = true; // here
}

CASE(popped_bit_is_read) { // no-crash
  std::vector<bool> bits{true, true};
  const auto last = bits.cend() - 1;
  bits.pop_back();
  sink = *last; // here
}

CASE(fill_reaches_spare_bits) { // no-crash
  std::vector<bool> bits(3);
  std::fill(bits.begin(), bits.begin() + 64, true); // here
}

CASE(spare_bit_is_erased) { // no-crash
  std::vector<bool> bits(3);
  bits.erase(bits.end()); // here
}

CASE(bit_is_popped_during_its_use) { // no-data-race
  static std::vector<bool> bits(2);
  together([] { bits.pop_back(); }, [last = bits.back()] { sink = last; });
}

CASE(bits_come_and_go) { // verified
  std::vector<bool> bits(63, true);
  bits.insert(bits.begin() + 1, 3, false);
  bits.erase(bits.begin());
  bits.reserve(200);
  bits.resize(70);
  bits.flip();
  std::vector<std::vector<bool>> copies(2, bits);
  copies[0].assign(2, true);
  copies[1] = copies[0];
  copies[1].swap(bits);
  bits.insert(bits.end(), copies[1].begin(), copies[1].end());
  bits.shrink_to_fit();
  std::fill(bits.begin() + 2, bits.end(), false);
  assert(std::count(bits.begin(), bits.end(), true) == 2 && bits != copies[0]);
}
