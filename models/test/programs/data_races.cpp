// Races on plain memory, and what orders it.
#include <atomic>
#include <mutex>

#include "cases.h"
#include "together.hpp"

using std::memory_order_acquire, std::memory_order_relaxed, std::memory_order_release;

std::mutex mutex;
std::atomic<int> flag = 0;
int data = 0;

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
CASE(release_and_acquire) { // verified
  pass_a_message(memory_order_release, memory_order_acquire);
}
CASE(relaxed_store) { // no-data-race
  pass_a_message(memory_order_relaxed, memory_order_acquire);
}
CASE(relaxed_load) { // no-data-race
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
CASE(fences) { // verified
  pass_with_fences(true);
}
CASE(fence_too_early) { // no-data-race
  pass_with_fences(false);
}

// Only the order of the two locks tells the schedules apart, many steps before the read.
CASE(weak_race_far_behind_a_known_state) { // no-data-race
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

CASE(publishes_without_a_release) { // no-data-race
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
