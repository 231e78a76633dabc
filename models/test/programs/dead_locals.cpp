// flags: -w
#include <pthread.h>

#include <atomic>
#include <coroutine>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cases.h"
#include "together.hpp"

int data = 0;
int* kept = nullptr;

CASE(task_captures_a_loops_local) { // no-use-after-free
  // says: a local variable is used after its end
  std::vector<std::function<void()>> tasks;
  for (int round = 0; round < 2; ++round) {
    int id = round;
    tasks.emplace_back([&] { data = id; }); // here
  } // here
  std::thread([&] { tasks[0](); }).join();
}

CASE(pointer_outlives_a_scope) { // no-use-after-free
  const int* pointer = nullptr;
  {
    const int value = data;
    pointer = &value;
  }
  data = *pointer; // here
}

CASE(pointer_to_the_last_rounds_local) { // no-use-after-free
  const int* last = nullptr;
  for (int round = 0; round < 2; ++round) {
    const int value = round;
    if (last != nullptr) data = *last; // here
    last = &value;
  }
}

const int& same(const int& value) { return value; }
CASE(reference_to_a_temporary) { // no-use-after-free
  const int& value = same(data + 1);
  const int copy = value; // here
}

int* address_of_a_parameter(int value) { return &value; }
CASE(parameter_is_returned) {     // no-use-after-free
  *address_of_a_parameter(1) = 2; // here
}

[[gnu::always_inline]] inline void keep_and_throw() {
  int local = 0;
  kept = &local;
  throw 1;
}
[[gnu::noinline]] void keep_and_throw_in_a_frame() { keep_and_throw(); }

CASE(exception_leaves_a_frame) { // no-use-after-free
  try {
    keep_and_throw_in_a_frame();
  } catch (int) {
    *kept = 1; // here
  }
}

CASE(exception_leaves_an_inlined_call) { // no-use-after-free
  try {
    keep_and_throw();
  } catch (int) {
    *kept = 1; // here
  }
}

CASE(exception_spares_outer_locals) { // verified
  int outer = 1;
  const auto read = [pointer = &outer] { return *pointer; };
  const std::function<int()> reader = read;
  for (int round = 0; round < 2; ++round) {
    try {
      round == 0 ? keep_and_throw() : keep_and_throw_in_a_frame();
    } catch (int) {
      assert(reader() == 1);
    }
  }
}

CASE(thread_exits_early) { // no-use-after-free
  std::thread([] {
    int local = 0;
    kept = &local;
    pthread_exit(nullptr);
  }).join();
  *kept = 1; // here
}

CASE(exit_spares_locals) { // verified
  int local = 1;
  kept = &local;
  std::atexit([] { assert(*kept == 1); });
  std::exit(0);
}

CASE(thread_local_outlives_its_thread) { // no-use-after-free
  std::thread([] {
    thread_local int own;
    kept = &own;
  }).join();
  *kept = 1; // here
}

CASE(array_of_variable_length_ends) { // no-use-after-free
  {
    int numbers[data + 1];
    kept = numbers;
  }
  *kept = 1; // here
}

CASE(locks_a_dead_mutex) { // no-use-after-free
  std::mutex* pointer = nullptr;
  {
    std::mutex mutex;
    pointer = &mutex;
  }
  pointer->lock(); // here
}

CASE(updates_a_dead_atomic) { // no-use-after-free
  std::atomic<int>* pointer = nullptr;
  {
    std::atomic<int> count = 0;
    pointer = &count;
  }
  ++*pointer; // here
}

CASE(end_is_not_ordered) { // no-use-after-free
  static std::atomic<bool> done;
  std::thread user;
  {
    int local = 0;
    user = std::thread([&] {
      local = 1; // here
      done.store(true, std::memory_order_relaxed);
    });
    while (!done.load(std::memory_order_relaxed)) {
    }
  } // here
  user.join();
}

CASE(threads_share_live_locals) { // verified
  for (int round = 0; round < 2; ++round) {
    std::mutex mutex;
    int count = 0;
    twice([&] {
      const std::lock_guard lock(mutex);
      ++count;
    });
    assert(count == 2);
  }
}

[[gnu::noinline]] void fill(int* numbers, int count) {
  for (int index = 0; index < count; ++index) numbers[index] = index;
}

// Without reuse these would take 3 GiB.
CASE(long_loop_with_a_local_array) { // verified
  for (int round = 0; round < 250'000; ++round) {
    int numbers[1024];
    fill(numbers, 2);
    assert(numbers[1] == 1);
  }
}

CASE(long_loop_with_a_local_string) { // verified
  for (int round = 0; round < 300'000; ++round) {
    const std::string text(1 + data, 'x');
    assert(text.size() == 1);
  }
}

CASE(owners_are_not_destroyed_by_exit) { // verified
  struct Leaver {
    explicit Leaver(std::unique_ptr<int> /*argument*/) {
      try {
        throw std::runtime_error("which is still being handled");
      } catch (...) {
        std::exit(0);
      }
    }
  };
  const std::vector<std::string> texts(2, "long enough to be on the heap");
  const auto shared = std::make_shared<int>(1);
  const auto leaver = std::make_unique<Leaver>(std::make_unique<int>(2));
}

struct Detached {
  struct promise_type {
    Detached get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

CASE(coroutine_calls_exit) { // verified
  [](std::unique_ptr<int> /*argument*/) -> Detached {
    const auto number = std::make_unique<int>(1);
    co_await std::suspend_never();
    std::exit(0);
  }(std::make_unique<int>(2));
}

struct Span {
  int first, last;
};
[[gnu::noinline]] void widen(Span& span) { ++span.last; }

CASE(choice_between_two_locals_is_copied) { // verified
  if (data != 0) return;
  Span one{1, 2}, two{3, 4};
  widen(one), widen(two);
  const Span chosen = data != 0 ? one : two;
  assert(chosen.last == 5 && one.last == 3);
}
