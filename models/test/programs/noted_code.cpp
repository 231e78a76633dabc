// Correct code of the shapes that the front end rewrites, which has to keep its meaning.
// flags: -w
#include <complex>
#include <coroutine>
#include <source_location>
#include <string>
#include <tuple>

#include "cases.h"

int zero = 0;

struct Point {
  auto operator<=>(const Point&) const = default;
  int x, y;
};

constexpr struct Settings {
  constexpr int sum() const { return count + steps[1]; }
  int count;
  int steps[3];
} settings{2, {1, 2, 3}};
constexpr int table[] = {1, 2, 3};
constexpr int entry(int index) { return table[index] + settings.sum(); }

CASE(constants_are_still_evaluated) { // verified
  static_assert(entry(1) == 6);
  assert(__builtin_assume_aligned(&zero, entry(0) - 1) == &zero);
  switch (const int five = entry(zero)) {
  case entry(0): break;
  default: assert(five == 0);
  }
}

template <class T> struct Holder {
  ~Holder() { delete own; }
  static inline const T shared{zero, 1};
  static const T apart;
  T* own = new T{1, 2};
};
template <class T> const T Holder<T>::apart{zero, 2};
template <class T> thread_local const T each_threads{zero, 3};

struct Wide {
  long x, y;
};
const Point& extended = Point{zero, 4};
int (*const x_of)(const Point*) = [](const Point* point) { return point->x; };

CASE(globals_of_templates_get_their_values) { // verified
  assert(Holder<Point>().own->y + Holder<Wide>().own->y == 4);
  assert(Holder<Point>::shared.y + Holder<Wide>::shared.y + Holder<Wide>::apart.y == 4);
  assert(each_threads<Point>.y + each_threads<Wide>.y == 6 && x_of(&extended) == 0);
}

struct {
  struct {
    int whole;
    float part;
  } inner;
} outer;

CASE(reference_to_a_global_has_several_uses) { // verified
  auto& inner = outer.inner;
  inner.whole = 1;
  inner.part = 2;
  assert(inner.whole + inner.part == 3);
}

struct Shared {
  virtual ~Shared() = default;
  int count = 1;
};
struct Left : virtual Shared {
  int left = 2;
};
struct Right : virtual Shared {
  const int right = 3;
};
struct Both : Left, Right {};

struct [[gnu::packed]] Packet {
  char kind;
  Point at;
  int* target;
  int numbers[2];
};

CASE(members_are_reached_in_every_way) { // verified
  Both both;
  Shared* const shared = &both;
  assert(dynamic_cast<Right*>(shared)->right + Both(both).left + shared->count == 6);
  Packet packet{1, {2, 3}, &zero, {4, 5}};
  Packet* const pointer = &packet;
  Point point = pointer->at;
  pointer->at = point;
  assert(pointer->at.y + *pointer->target + pointer->numbers[1] + *pointer->numbers == 12);
  int Point::* const member = &Point::y;
  (point = Point{1, 2}).x += point.*member;
  std::complex<float> number;
  reinterpret_cast<float(&)[2]>(number)[1] = 2;
  const auto [whole, part] = std::tuple(point.x, number.imag());
  assert(whole == 4 && part == 2);
}

struct Range {
  Range(const int first) : Range(first, first + 1) {}
  Range(const int first, const int last) try : first(first), last(last) {
  } catch (...) {
  }
  const int first, last;
};

int line_of(const Range range = 1, std::source_location place = std::source_location::current()) {
  return place.line() + range.last - 2;
}

struct Generator {
  struct promise_type {
    Generator get_return_object() { return {decltype(handle)::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int next) { return value = next, std::suspend_always(); }
    void return_void() {}
    void unhandled_exception() {}
    int value;
  };
  std::coroutine_handle<promise_type> handle;
};

Generator lengths(const Point first, const std::string text) {
  for (const Point point : {first, Point{5, 6}}) co_yield point.x + text.size();
}

CASE(const_parameters_arrive) { // verified
  assert(line_of() == __LINE__);
  const auto handle = lengths({1, 2}, "ab").handle;
  assert(handle.promise().value == 3);
  handle.resume();
  assert(handle.promise().value == 7);
  handle.destroy();
  try {
    throw Range(1);
  } catch (const Range range) {
    assert(range.last == 2);
  }
}
