// Programs that would have no end of states, or far too many, without a reduction; and faults that
// each reduction must not hide.

#include <atomic>
#include <mutex>
#include <vector>

#include "cases.h"
#include "together.hpp"

using enum std::memory_order;

std::atomic<int> x, y;
int data;

// ---- Threads that share nothing

template <class Body> void on_many_threads(Body body) {
  constexpr int count = 28;
  std::vector<std::thread> threads;
  for (int index = 0; index < count; ++index) threads.emplace_back(body, index);
  for (std::thread& thread : threads) thread.join();
}

CASE(each_has_its_own_atomic) { // verified
  static std::atomic<int> counts[28];
  on_many_threads([](int index) {
    for (int round = 0; round < 3; ++round) counts[index] = counts[index].load(relaxed) + 1;
  });
  for (const std::atomic<int>& count : counts) assert(count == 3);
}

CASE(each_has_its_own_mutex) { // verified
  static struct {
    std::mutex mutex;
    int count;
  } own[28];
  on_many_threads([](int index) {
    for (int round = 0; round < 3; ++round) std::lock_guard{own[index].mutex}, ++own[index].count;
  });
}

CASE(two_of_them_do_share_a_number) { // no-data-race
  static int counts[28];
  on_many_threads([](int index) { ++counts[index % 27]; });
}

CASE(two_of_them_do_share_an_atomic) { // assertions
  static std::atomic<int> counts[28];
  on_many_threads([](int index) { counts[index % 27] = counts[index % 27] + 1; });
  assert(counts[0] == 2);
}

CASE(a_mutex_is_shared_only_after_a_hand_over) { // assertions
  static std::mutex mutex;
  together(
      [] {
        std::unique_lock lock(mutex);
        x = 1;
        lock.unlock();
        lock.lock();
        data = 1;
      },
      [] {
        while (x == 0) {
        }
        const std::lock_guard lock(mutex);
        assert(data == 1);
      });
}

// ---- Spins with a count

constexpr int many = 1'000'000'000;

template <class Test> bool spin(Test is_ready) {
  for (int round = 0; round < many; ++round) {
    if (is_ready()) return true;
    if (round < 16) __builtin_ia32_pause();
    else std::this_thread::yield();
  }
  return false;
}

CASE(a_long_spin_comes_before_a_wait) { // verified
  std::thread setter([] { x = 1, x.notify_all(); });
  twice([] {
    if (!spin([] { return x == 1; })) x.wait(0);
  });
  setter.join();
}

CASE(it_may_run_out) { // assertions
  // says: the other rounds go the same way
  together([] { x = 1; }, [] { assert(spin([] { return x == 1; })); });
}

CASE(it_may_succeed) { // assertions
  together([] { x = 1; }, [] { assert(!spin([] { return x == 1; })); });
}

CASE(it_may_look_at_two_weak_flags) { // verified
  together([] { data = 1, x.store(1, release), y.store(1, release); },
           [] {
             if (spin([] { return x.load(acquire) == 1 || y.load(acquire) == 1; }))
               assert(data == 1);
           });
}

CASE(it_may_count_down_and_try_to_take) { // verified
  x = 1;
  std::atomic<int> taken = 0;
  twice([&] {
    for (int left = many; --left >= 0;) {
      int seen = x.load(relaxed);
      if (seen > 0 && x.compare_exchange_strong(seen, seen - 1, acquire, relaxed))
        return void(++taken);
    }
  });
  assert(taken == 1);
}

CASE(one_round_that_was_overtaken_is_not_all) { // verified
  y = 1;
  together([] { x = 1, y = 0; }, [] { assert(spin([] { return x == 1 || y == 1; })); });
}

CASE(a_count_that_is_used_stays_exact) { // assertions
  together([] { x = 1; },
           [] {
             int round = 0;
             while (round < 5 && x == 0) ++round;
             assert(round != 3);
           });
}

CASE(a_count_that_never_ends_the_loop_does_not_end_it) { // no-livelock
  for (unsigned round = 0; round <= ~0U && x == 0; round = (round + 1) % 4) {
  }
}

// Had the spin failed, its second round would close a cycle in the order of seq_cst operations.
CASE(a_second_round_rules_out_an_order_of_later_stores) { // verified
  std::atomic<int> z = 0;
  int before = 0;
  bool has_seen = true;
  bool has_followed = false;
  std::thread leader([&] { before = x.fetch_add(4), y = 1; });
  std::thread follower([&] { has_followed = y == 1, z = 2; });
  together([&] { z.store(1, release), has_seen = spin([&] { return y == 1 || z == 1; }); },
           [&] { z = 3, x = 1; });
  leader.join();
  follower.join();
  assert(!(before == 0 && !has_seen && has_followed && z == 3 && x == 1));
}

CASE(a_spin_with_an_effect_makes_all_its_rounds) { // verified
  for (int round = 0; round < 5 && x == 0; ++round) y += 1;
  assert(y == 5);
}

// ---- A search that does not finish says why

CASE(a_variable_that_counts_without_end) { // incomplete --time-limit 0.5
  // says: differ most in a variable (y at few_states.cpp:
  together(
      [] {
        while (x == 0) y = y + 1;
      },
      [] { x = 1; });
}

CASE(a_loop_that_counts_without_end) { // incomplete --time-limit 0.5
  // says: --bound 2 tries only
  together(
      [] {
        unsigned rounds = 0;
        while (x == 0) ++rounds;
        data = static_cast<int>(rounds);
      },
      [] { x = 1; });
}
