// Uses of an object that was destroyed in place, and the ways to use its storage again.
// flags: -w
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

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
