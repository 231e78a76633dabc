// Writes to const objects of classes, and the writes that such an object allows.
// flags: -w
#include <any>
#include <array>
#include <atomic>
#include <coroutine>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "cases.h"

int one = 1;

template <class T> T& writable(const T& object) { return const_cast<T&>(object); }

struct Point {
  int x, y;
};

struct Owner {
  Owner() { id = one; }
  ~Owner() { id = 0; }
  void sneak() const { const_cast<Owner*>(this)->id = 2; }
  int id;
};

#define CACHED mutable
#define COUNTER CACHED int

// clang-format off
struct Cache { int key = one; mutable int hits = 0, misses{0}; int value = 2; };
// clang-format on

struct Guarded : Cache {
  int read() const {
    const std::lock_guard lock(mutex);
    ++hits, ++misses, ++by_macro, ++calls, ++flag, ++inner.x;
    history.push_back(value);
    return value;
  }
  mutable std::mutex mutex;
  COUNTER by_macro = 0;
  mutable std::atomic<int> calls = 0;
  unsigned fixed : 3 = 1;
  mutable unsigned flag : 3 = 0;
  mutable struct {
    int x = 0;
  } inner;
  std::vector<int> mutable history;
  long limit = 5;
};

// ---- Locals

CASE(aggregate_is_changed_at_once) { // no-crash
  // says: a const variable is changed
  const Point point{one, 2};
  const_cast<Point&>(point).x = 3; // here
}

CASE(object_is_changed_by_a_const_method) { // no-crash
  // says: a const variable is changed
  const Owner owner;
  owner.sneak(); // here
}

CASE(string_is_changed) { // no-crash
  // says: a const variable is changed
  const std::string text = "abc";
  writable(text)[0] = 'x'; // here
}

CASE(vector_is_changed) { // no-crash
  // says: a const variable is changed
  const std::vector<int> numbers{1};
  writable(numbers).clear(); // here
}

CASE(element_of_an_array_is_changed) { // no-crash
  const Owner owners[2];
  owners[one].sneak(); // here
}

CASE(neighbour_of_a_mutable_member_is_changed) { // no-crash
  const Cache cache;
  ++cache.hits;
  writable(cache).value = 3; // here
}

CASE(member_after_a_mutex_is_changed) { // no-crash
  const Guarded guarded;
  guarded.read();
  writable(guarded).key = 3; // here
}

CASE(constructor_keeps_this) { // no-crash
  static int* kept;
  struct Leaky {
    Leaky() { kept = &number; }
    int number = 0;
  };
  const Leaky leaky;
  *kept = 1; // here
}

static void change_small(const Point point) { writable(point).x = 2; }
static void change_large(const std::array<long, 4> numbers) { writable(numbers)[0] = 2; }
static void change_owner(const Owner owner) { owner.sneak(); }
static int read_owner(const Owner owner) { return owner.id; }

CASE(parameter_in_registers_is_changed) { // no-crash
  change_small({one, 2});                 // here
}

CASE(parameter_in_memory_is_changed) { // no-crash
  change_large({one, 2});              // here
}

CASE(parameter_with_a_destructor_is_changed) { // no-crash
  change_owner(Owner());                       // here
}

CASE(stop_callbacks_are_linked_and_called) { // verified
  std::stop_source source;
  int calls = 0;
  const std::stop_callback first(source.get_token(),
                                 [&calls, own = 0]() mutable { calls += ++own; });
  {
    const std::stop_callback second(source.get_token(), [&] { calls += 2; });
  }
  source.request_stop();
  assert(calls == 1);
}

CASE(mutable_members_change) { // verified
  const Guarded guarded;
  const Guarded several[2];
  assert(guarded.read() + several[one].read() == 4 && guarded.hits == 1);
}

struct Sized {
  std::string text;
  std::size_t size = text.size();
  Owner owner;
};

static Owner make_owner(bool throws) {
  const Owner made;
  if (throws) throw made.id;
  return made;
}

CASE(constructors_and_destructors_write) { // verified
  for (int round = 0; round < 2; ++round) {
    const Sized sized{
        "a long text, which is not kept in the string itself",
    };
    const Owner chosen = round == one ? Owner() : make_owner(false), owners[2];
    assert(sized.size > 20 && chosen.id == owners[round].id && read_owner(chosen) == 1);
    if (const Owner first; first.id == round) continue;
    for (const std::string word : {"a", "b"}) assert(word.size() == 1);
    try {
      const Owner unwound;
      const Sized partly{"a", unwound.id + 0UL, make_owner(true)};
    } catch (int) {
    }
  }
}

CASE(objects_in_buffers_change) { // verified
  const std::function<int()> count = [calls = 0]() mutable { return ++calls; };
  const std::any any = 1;
  const std::vector<int> numbers{1};
  *const_cast<int*>(std::any_cast<int>(&any)) = 2;
  writable(numbers[0]) = 2;
  assert(count() + count() == 3);
}

// ---- Coroutines

struct Job {
  struct promise_type {
    Job get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> resume;
};

static Job work(const int what, const Owner given) {
  const int number = what;
  const Owner owner;
  const Cache cache;
  int other = 0;
  co_await std::suspend_always();
  ++cache.hits;
  writable(other) = number + given.id;
  if (what == 1) writable(number) = 0;
  if (what == 2) owner.sneak();
}

CASE(number_of_a_coroutine_is_changed) { // no-crash
  // says: a const variable is changed
  work(1, {}).resume();
}

CASE(object_of_a_coroutine_is_changed) { // no-crash
  // says: a const variable is changed
  work(2, {}).resume();
}

CASE(coroutine_changes_nothing_const) { // verified
  work(0, {}).resume();
}

// ---- Globals

struct Tally {
  int limit;
  mutable int count;
};

const Owner global_owner;
const Owner global_owners[2];
const Guarded global_guarded;
const Tally global_tally{1, 0};

static const Owner& local_static() {
  static const Owner owner;
  return owner;
}

CASE(global_with_a_destructor_is_changed) { // no-crash
  // says: a const variable is changed
  global_owner.sneak(); // here
}

CASE(global_array_is_changed) { // no-crash
  global_owners[1].sneak();     // here
}

CASE(global_with_a_mutable_member_is_changed) { // no-crash
  ++global_tally.count;
  writable(global_tally).limit = 2; // here
}

CASE(local_static_is_changed) { // no-crash
  local_static().sneak();       // here
}

thread_local const Owner own_owner;
thread_local const Point own_point{1, 2};

CASE(thread_local_object_is_changed) { // no-crash
  own_owner.sneak();                   // here
}

CASE(thread_local_constant_is_changed) { // no-crash
  writable(own_point).x = 2;             // here
}

CASE(globals_change_as_they_may) { // verified
  assert(own_owner.id == own_point.x);
  assert(global_guarded.read() + ++global_tally.count + local_static().id == 4);
}

// ---- Objects from `new`

CASE(number_from_new) { // no-crash
  // says: a const object in allocated storage, is changed
  const int* const number = new const int(1);
  writable(*number) = 2; // here
}

CASE(object_from_make_unique) {             // no-crash
  std::make_unique<const Owner>()->sneak(); // here
}

CASE(member_beside_a_mutable_one_from_new) { // no-crash
  const Cache* const cache = new const Cache;
  ++cache->hits;
  writable(*cache).value = 3; // here
}

CASE(objects_from_new_are_made_and_ended) { // verified
  const auto owner = std::make_unique<const Owner>();
  const auto text = std::make_unique<const std::string>("long enough to be on the heap");
  const auto cache = std::make_unique<const Cache>();
  ++cache->hits;
  const int* const only_viewed_as_const = new int(1);
  writable(*only_viewed_as_const) = 2;
  delete only_viewed_as_const;
  const Point* const point = new const Point{one, 2};
  (new (&writable(*point)) Point{3, 4})->x = 5;
  delete point;
}

// ---- Variables that are returned in place

static Owner owner_in_place(bool changes) {
  const Owner owner;
  if (changes) owner.sneak();
  return owner;
}

static Point point_in_place(bool changes) {
  const Point point{one, 2};
  if (changes) writable(point).x = 3;
  return point;
}

CASE(returned_object_is_changed) { // no-crash
  // says: a const variable is changed
  owner_in_place(true); // here
}

CASE(result_in_registers_is_changed) { // no-crash
  point_in_place(true);                // here
}

using Numbers = std::array<long, 4>;

static void throw_if_last(const Numbers& numbers) {
  if (numbers[0] == 2) throw 1;
}

static Numbers numbers_in_place(long first, long last) {
  for (long round = first;; ++round) {
    const Numbers numbers{round, 1, 2, 3};
    throw_if_last(numbers);
    if (round == last) return numbers;
  }
}

CASE(results_belong_to_their_callers) { // verified
  Owner owner = owner_in_place(false);
  owner.sneak();
  Point point = point_in_place(false);
  point.x = 3;
  Numbers numbers = numbers_in_place(0, 1);
  numbers[0] = 5;
  try {
    new (&numbers) Numbers(numbers_in_place(2, 2));
  } catch (int) {
    new (&numbers) Numbers{};
  }
}

static int* kept_number;

struct Keeper {
  Keeper() { kept_number = &number; }
  ~Keeper() { number = 0; }
  int number = 1;
};

static Keeper keeper_in_place(bool changes) {
  const Keeper keeper;
  if (changes) *kept_number = 2;
  return keeper;
}

CASE(result_is_changed_through_a_kept_pointer) { // no-crash
  keeper_in_place(true);                         // here
}

CASE(kept_pointer_leads_to_the_callers_object) { // verified
  Keeper keeper = keeper_in_place(false);
  *kept_number = 2;
}

// ---- Const members, and the objects that the library makes

struct Record {
  const int id;
  int uses;
};

struct Named {
  const Owner owner;
  const std::string name = "long enough to be on the heap";
  int uses = 0;
};
struct Nicknamed : Named {};

Record global_record{1, 0};

CASE(member_of_a_local) { // no-crash
  // says: a const member
  Record record{one, 0};
  writable(record.id) = 2; // here
}

CASE(member_of_a_global) {        // no-crash
  writable(global_record.id) = 2; // here
}

CASE(member_of_an_object_from_new) {        // no-crash
  std::make_unique<Named>()->owner.sneak(); // here
}

CASE(member_of_an_element) { // no-crash
  std::vector<Record> records{{1, 0}};
  records.push_back({2, 0});
  writable(records[0].id) = 2; // here
}

CASE(member_in_an_optional) { // no-crash
  std::optional<Record> record = Record{one, 0};
  writable(record->id) = 2; // here
}

thread_local Record own_record{1, 0};

CASE(member_of_a_thread_local) { // no-crash
  ++own_record.uses;
  writable(own_record.id) = 2; // here
}

CASE(member_in_a_variant) { // no-crash
  std::variant<int, Record> either;
  writable(either.emplace<Record>(Record{one, 0}).id) = 2; // here
}

CASE(member_of_a_temporary) { // no-crash
  Named().owner.sneak();      // here
}

CASE(key_of_a_map) { // no-crash
  std::map<int, int> map{{1, 2}};
  writable(map.begin()->first) = 2; // here
}

CASE(object_from_make_shared) {             // no-crash
  std::make_shared<const Owner>()->sneak(); // here
}

CASE(array_with_destructors_from_new) { // no-crash
  const Owner* const owners = new const Owner[2];
  owners[one].sneak(); // here
}

CASE(const_parts_are_made_again_and_ended) { // verified
  Record record{one, 0};
  new (&record) Record{2, ++global_record.uses};
  ++record.uses;
  Nicknamed named;
  std::destroy_at(&named);
  std::construct_at(&named)->uses = record.id;
  std::vector<Nicknamed> several(2);
  several.pop_back();
  ++several.emplace_back().uses;
  std::optional<Named> maybe(std::in_place);
  ++maybe.emplace().uses;
  std::map<int, int> map{{1, 2}}, other{{3, 4}};
  auto node = map.extract(1);
  node.key() = 2;
  map.insert(std::move(node));
  other = map;
  ++other[2];
  ++std::make_shared<const Cache>()->hits;
  std::make_shared<const Nicknamed>();
  delete[] new const Owner[2];
}
