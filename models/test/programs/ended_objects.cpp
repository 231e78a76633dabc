// Objects that end, or have yet to begin, in memory that stays.
// flags: -w
#include <algorithm>
#include <array>
#include <coroutine>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <span>
#include <string>
#include <vector>

#include "cases.h"
#include "together.hpp"

int zero = 0;
int sink = 0;

// ---- Coroutines

struct Steps {
  struct promise_type {
    Steps get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(const int& value) {
      return latest = &value, std::suspend_always();
    }
    void return_void() {}
    void unhandled_exception() {}
    const int* latest = nullptr;
  };
  ~Steps() { handle.destroy(); }
  const int* latest() const { return handle.promise().latest; }
  std::coroutine_handle<promise_type> handle;
};

Steps count_to(int end) {
  for (int round = 1; round <= end; ++round) {
    const std::vector<int> held(1, round);
    const int value = held.front();
    co_yield value;
  }
}

CASE(local_of_an_earlier_round) { // no-use-after-free
  // says: a local variable of a coroutine
  const Steps steps = count_to(2);
  const int* const first = steps.latest();
  steps.handle.resume();
  sink = *first; // here
}

CASE(local_of_a_finished_coroutine) { // no-use-after-free
  const Steps steps = count_to(1);
  steps.handle.resume();
  sink = *steps.latest(); // here
}

CASE(locals_last_across_threads) { // verified
  const Steps steps = count_to(3);
  std::thread(steps.handle).join();
  assert(*steps.latest() == 2);
}

// ---- Destructors

struct Session {
  ~Session() { ++sink; }
  int id = 1;
};

CASE(used_after_its_destructor) { // no-uninitialised-read
  alignas(Session) char room[sizeof(Session)];
  const Session* const session = new (room) Session;
  session->~Session();
  assert(session->id == 1); // here
}

CASE(weak_pointer_keeps_only_the_memory) { // no-use-after-free
  // says: its last shared_ptr
  auto owner = std::make_shared<Session>();
  const std::weak_ptr weak = owner;
  const Session* const raw = owner.get();
  owner.reset();
  assert(raw->id == 1); // here
}

CASE(destructors_spare_their_neighbours) { // verified
  struct Empty {
    ~Empty() { ++sink; }
  };
  struct Padded {
    Padded() {}
    ~Padded() { ++sink; }
    long wide = 0;
    char narrow = 0;
  };
  struct Both {
    [[no_unique_address]] Empty empty;
    char first = 1;
    [[no_unique_address]] Padded padded;
    char in_the_padding = 2;
  } both;
  std::destroy_at(&both.empty);
  std::destroy_at(&both.padded);
  assert(both.first + both.in_the_padding == 3);
  std::optional<Session> again(std::in_place);
  assert(again.emplace().id == 1);
  new (&both.empty) Empty;
  new (&both.padded) Padded;
}

// ---- Containers

CASE(index_within_the_capacity) { // no-crash
  // says: a precondition of the C++ library: __n < this->size()
  std::vector<int> numbers;
  numbers.reserve(4);
  numbers[zero] = 1; // here
}

CASE(iterator_within_the_capacity) { // no-crash
  // says: past the last element
  std::vector<int> numbers;
  numbers.reserve(4);
  std::fill_n(numbers.begin(), 2, 1); // here
}

CASE(reference_to_a_popped_element) { // no-crash
  std::vector<int> numbers{1, 2};
  const int& last = numbers.back();
  numbers.pop_back();
  sink = last; // here
}

CASE(element_is_popped_during_its_use) { // no-data-race
  static std::vector<int> numbers{1, 2};
  together([] { numbers.pop_back(); }, [&last = numbers.back()] { sink = last; });
}

CASE(task_is_popped_before_it_runs) { // no-use-after-free
  std::queue<std::function<void()>> tasks;
  tasks.push([] { ++sink; });
  const auto& task = tasks.front();
  tasks.pop();
  task(); // here
}

CASE(text_is_popped_before_its_use) { // no-uninitialised-read
  std::queue<std::string> words({"a"});
  const std::string& word = words.front();
  words.pop();
  assert(word == "a"); // here
}

CASE(reference_into_a_reset_optional) { // no-uninitialised-read
  std::optional<int> number = 1;
  const int& value = *number;
  number.reset();
  assert(value == 1); // here
}

CASE(key_is_not_found) { // no-crash
  // says: end()
  const std::map<int, int> squares{{2, 4}};
  sink = squares.find(3)->second; // here
}

CASE(front_of_an_empty_list) { // no-crash
  const std::list<int> none;
  sink = none.front(); // here
}

CASE(empty_optional) { // no-crash
  std::optional<int> number = 1;
  number.reset();
  sink = *number; // here
}

CASE(vector_grows_and_shrinks) { // verified
  std::vector<std::string> words(3, "a");
  words.reserve(8);
  words.insert(words.begin(), 2, "b");
  words.erase(words.begin() + 1);
  words.resize(6, "c");
  std::vector<std::string> other(7);
  other = words;
  other.assign(7, "d");
  other.swap(words);
  words.shrink_to_fit();
  assert(other.back() == "c" && words.back() == "d");
}

CASE(nodes_come_and_go) { // verified
  std::map<int, std::list<int>> lists{{1, {2, 3}}, {4, {}}};
  lists.at(4).splice(lists.at(4).end(), lists.at(1));
  auto node = lists.extract(4);
  node.key() = 0;
  assert(lists.insert(std::move(node)).position->second.back() == 3 && lists.rbegin()->first == 1);
}

// ---- Members

struct Ring {
  std::array<int, 2> slots{};
  int count = 0;
};

CASE(span_is_longer_than_its_member) { // no-crash
  // says: a member
  Ring ring;
  const std::vector<std::span<int>> views{{ring.slots.data(), 3}};
  std::ranges::fill(views.front(), 1); // here
}

CASE(object_is_too_large_for_its_buffer) { // no-crash
  struct Pair {
    long first = 1, second = 2;
  };
  struct {
    alignas(Pair) char room[8];
    long after;
  } box;
  new (box.room) Pair; // here
}

CASE(members_are_copied_and_walked) { // verified
  struct Record {
    char code[3] = "a";
    int number = 1;
    std::string text;
    Ring ring;
  };
  const Record first;
  Record second = first;
  second = first;
  const std::vector<std::span<int>> views{second.ring.slots};
  for (int& slot : views.front()) slot = second.number;
  assert(std::ranges::count(second.ring.slots, 1) == 2 && std::string(second.code) == "a");
}

// ---- Values

CASE(bool_of_another_byte) { // no-crash
  // says: neither true nor false
  struct {
    bool is_set;
  } flags;
  std::memset(&flags, 0xff, sizeof flags);
  if (flags.is_set) ++sink; // here
}

CASE(library_object_at_an_odd_address) { // no-crash
  // says: not aligned
  alignas(std::string) char room[64];
  new (room + 1 + zero) std::string; // here
}

struct alignas(64) Line {
  int count = 0;
};

CASE(malloc_does_not_align_to_a_cache_line) { // no-crash
  new (std::malloc(sizeof(Line))) Line;
}

CASE(others_do) { // verified
  std::free(new (std::aligned_alloc(alignof(Line), sizeof(Line))) Line);
  ++std::make_shared<Line>()->count;
  const std::vector<Line> lines(2);
  thread_local Line own;
  own = lines.back();
}
