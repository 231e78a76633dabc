// When blocks and variables begin and end.
#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "cases.h"
#include "together.hpp"

std::mutex mutex;
std::atomic<int> flag = 0;
int data = 0;
int seven = 7;
int* const to_seven = &seven;

CASE(shared_and_weak_pointers) { // verified
  auto text = std::make_shared<std::string>("long enough to be on the heap");
  together(
      [weak = std::weak_ptr(text)] {
        if (const auto strong = weak.lock()) assert(strong->size() > 1);
      },
      [&] { text.reset(); });
}

CASE(use_after_delete) { // no-use-after-free
  const int* const value = new int(1);
  together(
      [=] {
        delete value; // here
        flag = 1;
      },
      [=] {
        if (flag == 1) data = *value; // here
      });
}

CASE(double_delete) { // no-use-after-free
  const int* const value = new int(1);
  delete value;
  delete value; // here
}

[[gnu::noinline]] void start_on_a_local() {
  int local = 0;
  std::thread([&] {
    flag = 1;
    local = 1;
  }).detach();
  while (flag == 0) {
  }
}
CASE(local_ends_before_its_user) { // no-use-after-free
  start_on_a_local();
}

CASE(notifies_a_destroyed_condition) { // no-use-after-free
  auto* const changed = new std::condition_variable;
  together(
      [=] {
        flag = 1;
        const std::lock_guard lock(mutex);
        changed->notify_one(); // here
      },
      [=] {
        while (flag == 0) {
        }
        operator delete(changed);
      });
}

CASE(leak_on_one_schedule) { // no-leak
  static std::atomic<int*> instance = nullptr;
  twice([] {
    if (instance == nullptr) instance = new int; // here
  });
}

CASE(held_by_a_global) { // verified
  static const auto* const kept = new std::vector<std::string>(2, std::string(40, 'x'));
  assert(kept->size() == 2);
}

CASE(detached_thread_outlives_main) { // verified
  std::thread([held = std::make_unique<int>()] { flag.wait(0); }).detach();
}

CASE(detached_thread_uses_a_destroyed_global) { // no-use-after-free
  static const std::vector<int> table(4);
  std::thread([first = table.data()] { flag = *first; }).detach();
}

// ---- Variables

struct Counted {
  Counted() { ++flag; }
  ~Counted() { flag += 10; }
  int value = *to_seven;
};

thread_local std::string own_name = "a";

CASE(thread_locals) { // verified
  twice([] {
    assert((own_name += 'b') == "ab");
    thread_local Counted own;
    assert(++own.value == 8);
  });
  assert(flag == 12);
}

CASE(local_static_is_made_once) { // verified
  twice([] {
    static const Counted shared;
    assert(shared.value == 7 && flag == 1);
  });
}

CASE(destructors_of_globals_run) { // assertions
  static const struct Last {
    ~Last() { assert(data == 0); } // here
  } last;
  data = 1;
}

CASE(globals_beyond_a_large_one) { // assertions
  static char large[70'000];
  static int winner;
  large[flag] = 1;
  together([] { winner |= flag++ == 0 ? 0 : large[0]; }, [] { ++flag; });
  flag = 0;
  assert(winner == 0); // here
}
