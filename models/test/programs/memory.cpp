#include <atomic>
#include <condition_variable>
#include <coroutine>
#include <cstdio>
#include <deque>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <sstream>
#include <unordered_map>
#include <vector>

#include "cases.h"
#include "together.hpp"

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

std::mutex mutex;
std::atomic<int> flag = 0;
int data = 0;
int seven = 7;
int* const to_seven = &seven;

// ---- Races

CASE(unread_writes) { // no-data-race
  together(
      [] {
        data = 1; // here
      },
      [] {
        data = 2; // here
      });
}

CASE(unused_read) { // no-data-race
  together([] { data = 1; },
           [] {
             [[maybe_unused]] const int copy = data; // here
           });
}

CASE(race_on_a_local) { // no-data-race
  int count = 0;
  twice([&] {
    ++count; // here
  });
}

CASE(neighbouring_bytes) { // verified
  char bytes[2] = {};
  together([&] { bytes[0] = 1; }, [&] { bytes[1] = 2; });
  assert(bytes[0] + bytes[1] == 3);
}

CASE(spins_on_a_plain_flag) { // no-data-race
  together([] { data = 1; },
           [] {
             while (data == 0) { // here
             }
           });
}

CASE(atomic_against_plain) { // no-data-race
  together([] { std::atomic_ref(data).fetch_add(1); },
           [] {
             assert(data < 2); // here
           });
}

// Both orders of the locks end in the same state, and only one has the race.
CASE(race_under_one_order_of_locks) { // no-data-race
  together(
      [] {
        {
          const std::lock_guard lock(mutex);
        }
        data = 0; // here
      },
      [] {
        data = 0; // here
        const std::lock_guard lock(mutex);
      });
}

CASE(lost_update) { // assertions
  twice([] { flag = flag + 1; });
  assert(flag == 2); // here
}

// ---- Weak orders

void pass_a_message(std::memory_order store, std::memory_order load) {
  together(
      [=] {
        data = 1;
        flag.store(1, store);
      },
      [=] { assert(flag.load(load) == 0 || data == 1); });
}
CASE(release_and_acquire) { // verified noted
  pass_a_message(memory_order_release, memory_order_acquire);
}
CASE(relaxed_store) { // no-data-race noted
  pass_a_message(memory_order_relaxed, memory_order_acquire);
}
CASE(relaxed_load) { // no-data-race noted
  pass_a_message(memory_order_release, memory_order_relaxed);
}

void pass_with_fences(bool releases) {
  together(
      [=] {
        if (!releases) std::atomic_thread_fence(memory_order_release);
        data = 1;
        if (releases) std::atomic_thread_fence(memory_order_release);
        flag.store(1, memory_order_relaxed);
      },
      [] {
        if (flag.load(memory_order_relaxed) == 0) return;
        std::atomic_thread_fence(memory_order_acquire);
        assert(data == 1);
      });
}
CASE(fences) { // verified noted
  pass_with_fences(true);
}
CASE(fence_too_early) { // no-data-race noted
  pass_with_fences(false);
}

// Only the order of the two locks tells the schedules apart, many steps before the read.
CASE(weak_race_far_behind_a_known_state) { // no-data-race noted
  together(
      [] {
        {
          const std::lock_guard lock(mutex);
        }
        while (flag.load(memory_order_relaxed) != 1) {
        }
        for (int step = 0; step < 3; ++step) flag.store(2, memory_order_relaxed);
        assert(data == 1); // here
      },
      [] {
        data = 1; // here
        {
          const std::lock_guard lock(mutex);
        }
        flag.store(1, memory_order_relaxed);
      });
}

CASE(failed_try_lock_orders_nothing) { // no-data-race
  static std::mutex probed;
  together(
      [] {
        {
          const std::lock_guard lock(mutex);
        }
        if (probed.try_lock()) return probed.unlock();
        for (int step = 0; step < 3; ++step) ++flag;
        assert(data == 1); // here
      },
      [] {
        data = 1; // here
        {
          const std::lock_guard lock(mutex);
        }
        const std::lock_guard lock(probed);
      });
}

CASE(publishes_without_a_release) { // no-data-race noted
  static std::atomic<int*> slot = nullptr;
  together([] { slot.exchange(new int(1), memory_order_acquire); },
           [] {
             if (const int* const value = slot.load()) assert(*value == 1); // here
           });
}

CASE(weak_exchange_in_a_loop) { // verified
  twice([] {
    for (int old = flag; !flag.compare_exchange_weak(old, old + 1);) {
    }
  });
  assert(flag == 2);
}

CASE(weak_exchange_once) { // assertions
  int old = 0;
  assert(flag.compare_exchange_weak(old, 1)); // here
}

CASE(other_updates) { // verified
  std::atomic<double> sum = 0.5;
  twice([&] {
    sum += 1;
    __atomic_fetch_max(&data, 3, __ATOMIC_SEQ_CST);
  });
  assert(sum == 2.5 && data == 3);
}

// ---- Lifetimes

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

// ---- The library

CASE(containers) { // verified
  std::map<int, std::string> names;
  std::unordered_map<std::string, int> numbers;
  std::list<int> list;
  std::deque<int> queue;
  twice([&] {
    for (int round = 0; round < 3; ++round) {
      const std::lock_guard lock(mutex);
      const int number = data++ * 5 % 6;
      numbers[names[number] = std::to_string(number)] = number;
      list.push_back(number);
      queue.push_front(number);
    }
  });
  names.erase(3);
  std::string forwards;
  std::string backwards;
  for (const auto& [number, name] : names) forwards += name;
  for (auto at = names.rbegin(); at != names.rend(); ++at) backwards += at->second;
  assert(forwards == "01245" && backwards == "54210" && numbers.at("4") == std::stoi("4"));
  list.sort();
  list.reverse();
  assert(list.front() == 5 && list.back() == 0 && queue.back() == 0);
}

CASE(set_without_a_lock) { // no-data-race
  std::set<int> numbers{2};
  together([&] { numbers.insert(1); },
           [&] {
             assert(numbers.contains(2)); // here
           });
}

CASE(prints) { // verified
  std::ostringstream log;
  twice([&] {
    std::cout << "{" << std::setw(4) << std::hex << 17 << std::endl;
    std::fprintf(stderr, "%s %d\n", "text", 1);
    std::printf("}\n");
    const std::lock_guard lock(mutex);
    log << ++data << " and a longer text ";
  });
  assert(std::to_string(data + 0.5) == "2.500000");
  assert(log.str() == "1 and a longer text 2 and a longer text ");
}

CASE(string_stream_without_a_lock) { // no-data-race
  std::ostringstream log;
  twice([&] {
    log << 1; // here
  });
}

CASE(text_of_a_stream_is_taken_during_output) { // no-data-race
  std::ostringstream log;
  together([&] { log << 1; },
           [&] {
             static_cast<void>(log.str()); // here
           });
}

CASE(state_of_a_stream_is_tested_during_input) { // no-data-race
  std::istringstream in("1");
  together([&] { in >> data; },
           [&] {
             static_cast<void>(in.eof()); // here
           });
}

CASE(exceptions_on_two_threads) { // verified
  twice([] {
    const int own = flag++;
    try {
      try {
        throw std::runtime_error(std::to_string(own));
      } catch (...) {
        ++flag;
        throw;
      }
    } catch (const std::exception& error) {
      assert(error.what() == std::to_string(own));
    }
  });
}

struct Job {
  struct promise_type {
    Job get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};

struct MoveTo : std::suspend_always {
  std::thread& thread;
  void await_suspend(std::coroutine_handle<> rest) { std::thread(rest).swap(thread); }
};

CASE(coroutine_changes_threads) { // no-data-race
  static std::thread other;
  []() -> Job {
    co_await MoveTo{{}, other};
    data = 1; // here
  }();
  data = 2; // here
  other.join();
}

CASE(exception_ends_a_thread) { // no-uncaught-exception
  together(
      [] {
        if (flag == 1) data = std::vector<int>().at(0); // here
      },
      [] { flag = 1; });
}

// ---- Crashes

CASE(null_pointer) { // no-crash
  static std::atomic<int*> pointer = &seven;
  together([] { pointer = nullptr; },
           [] {
             if (pointer != nullptr) data = *pointer; // here
           });
}

CASE(past_the_end) { // no-crash
  std::vector<int> numbers(2);
  numbers[2 + data] = 1; // here
}

CASE(divides_by_zero) { // no-crash
  flag = seven / data;  // here
}

int depth(int level) { return level < 0 ? 0 : depth(level + 1) + data; }
CASE(endless_recursion) { // incomplete
  flag = depth(0);
}

CASE(thread_is_never_joined) { // no-crash
  const std::thread forgotten([] {});
}

CASE(endless_loop) { // no-livelock
  while (data == 0) {
  }
}
