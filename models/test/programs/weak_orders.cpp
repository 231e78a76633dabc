// Stale loads, the order of stores, and the order of seq_cst operations. properties/litmus has the
// generated tests. These are about what it leaves out: pointers, loops, the library and the limits.

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <stop_token>

#include "cases.h"
#include "together.hpp"

using enum std::memory_order;

std::atomic<int> x, y;
int data;

void buffer_stores() {
  int saw_x = 0;
  int saw_y = 0;
  together([&] { x.store(1, release), saw_y = y.load(acquire); },
           [&] { y.store(1, release), saw_x = x.load(acquire); });
  assert(saw_x == 1 || saw_y == 1);
}

CASE(both_loads_miss_the_other_store) { // assertions
  // says: sees the first value, and not
  buffer_stores();
}

CASE(but_not_if_each_sees_the_newest) { // bounded --memory-model sc
  // says: every load saw the newest store
  buffer_stores();
}

CASE(that_option_leaves_a_program_without_weak_orders_verified) { // verified --memory-model sc
  together([] { x = 1; }, [] { y = x.load(); });
}

CASE(a_store_takes_effect_before_an_earlier_one) { // assertions
  // says: takes effect before
  together([] { x.store(1, release), y.store(2, release); },
           [] { y.store(1, release), x.store(2, release); });
  assert(x == 2 || y == 2);
}

CASE(a_later_fence_comes_first) { // assertions
  std::atomic<int> passed_on = 0;
  std::thread go_between([&] { passed_on.store(y.load(relaxed), relaxed); });
  together(
      [] {
        x.store(1, relaxed);
        std::atomic_thread_fence(seq_cst);
        y.store(1, relaxed);
      },
      [&] {
        if (passed_on.load(relaxed) == 0) return;
        std::atomic_thread_fence(seq_cst);
        assert(x.load(relaxed) == 1);
      });
  go_between.join();
}

CASE(a_seq_cst_load_is_stale_after_a_relaxed_one) { // assertions
  together([] { x = 1, y.store(1, relaxed); }, [] { assert(y.load(relaxed) == 0 || x == 1); });
}

CASE(a_missed_request_is_never_answered) { // no-livelock
  std::atomic<bool> answered = false;
  together(
      [&] {
        x.store(1, relaxed), y.store(1, relaxed);
        while (!answered) {
        }
      },
      [&] {
        while (y.load(relaxed) == 0) {
        }
        answered = x.load(relaxed) == 1;
      });
}

CASE(a_stale_load_is_no_way_out_of_a_loop) { // no-livelock
  together([] { x.store(1, relaxed), x.store(0, relaxed); },
           [] {
             while (x.load(relaxed) == 0) {
             }
           });
}

CASE(a_wait_is_not_woken_by_a_notifier_that_missed_it) { // no-deadlock
  std::atomic<int> wake_ups = 0;
  together([&] { x.store(1, release), y.load(acquire) == 0 ? wake_ups.wait(0) : void(); },
           [&] {
             y.store(1, release);
             if (x.load(acquire) == 1) wake_ups = 1, wake_ups.notify_one();
           });
}

CASE(a_stale_pointer_leads_to_freed_memory) { // no-use-after-free
  std::atomic<int*> current = new int(1);
  together(
      [&] {
        int* const old = current.exchange(nullptr, release);
        if (x.load(acquire) == 0) delete old;
        else std::atomic_thread_fence(release), y.wait(0), delete old;
      },
      [&] {
        x.store(1, release); // a hazard pointer, without its fence
        if (const int* const seen = current.load(acquire)) data = *seen;
        y = 1, y.notify_one();
      });
}

CASE(an_old_pointer_does_not_keep_its_block_from_leaking) { // no-leak
  static std::atomic<int*> current;
  together([] { current.store(new int, relaxed), current.store(nullptr, relaxed); },
           [] { data = current.load(relaxed) != nullptr ? 1 : 0; });
}

CASE(a_fence_covers_a_new_block_only_so_far) { // assertions
  std::atomic<std::atomic<int>*> shared = nullptr;
  together(
      [&] {
        auto* const made = new std::atomic<int>(0);
        std::atomic_thread_fence(release);
        made->store(1, relaxed);
        shared.store(made, relaxed);
      },
      [&] {
        if (const std::atomic<int>* const seen = shared.load(acquire))
          assert(seen->load(relaxed) == 1);
      });
  delete shared.load();
}

CASE(the_value_before_the_first_store_is_uninitialised) { // no-uninitialised-read
  int* const cell = static_cast<int*>(std::malloc(sizeof(int)));
  together([&] { std::atomic_ref(*cell).store(1, relaxed), x.store(1, relaxed); },
           [&] { assert(x.load(relaxed) == 0 || std::atomic_ref(*cell).load(relaxed) == 1); });
  std::free(cell);
}

CASE(an_old_time_is_still_a_time) { // verified
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  std::atomic<Clock::time_point> latest = start;
  together([&] { latest.store(Clock::now(), release), latest.store(Clock::now(), release); },
           [&] {
             const Clock::time_point seen = latest.load(acquire);
             assert(start <= seen && seen <= Clock::now());
           });
}

CASE(a_stop_request_may_be_seen_late) { // assertions
  std::stop_source source;
  together([&] { source.request_stop(), x.store(1, relaxed); },
           [&] { assert(x.load(relaxed) == 0 || source.stop_requested()); });
}

CASE(so_may_the_end_of_a_shared_object) { // assertions
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> watcher = owner;
  together([&] { owner.reset(), x.store(1, relaxed); },
           [&] { assert(x.load(relaxed) == 0 || watcher.expired()); });
}

CASE(halves_and_whole_have_no_meaning) { // incomplete
  // says: different sizes
  typedef int __attribute__((may_alias)) Whole;
  alignas(4) static short halves[2];
  twice([] {
    __atomic_store_n(&halves[1], 1, __ATOMIC_RELAXED);
    assert(__atomic_load_n(reinterpret_cast<Whole*>(halves), __ATOMIC_RELAXED) != 1);
  });
}

// ---- Histories that would grow without end

template <std::memory_order Order> void lock_for_ever() {
  std::atomic<bool> is_done = false;
  const auto add = [] {
    while (x.load(relaxed) != 0 || x.exchange(1, Order) != 0) {
    }
    data = 1 - data;
    x.store(0, release);
  };
  std::thread busy([&] {
    while (!is_done.load(relaxed)) add();
  });
  twice(add);
  is_done = true;
  busy.join();
}

CASE(a_lock_may_be_taken_any_number_of_times) { // verified
  lock_for_ever<acquire>();
}

CASE(also_with_the_default_order) { // verified
  lock_for_ever<seq_cst>();
}

CASE(but_not_with_a_relaxed_one) { // no-data-race
  lock_for_ever<relaxed>();
}

CASE(a_pointer_may_be_shared_any_number_of_times) { // verified
  const auto owner = std::make_shared<int>(1);
  const std::weak_ptr<int> watcher = owner;
  together(
      [&] {
        while (x.load(relaxed) == 0) assert(*watcher.lock() == 1);
      },
      [&] { assert(!watcher.expired()), x.store(1, relaxed); });
}

void count_round_and_round() {
  together(
      [] {
        for (int value = 0; y.load(relaxed) == 0; value = (value + 1) % 10) x.store(value, relaxed);
      },
      [] { y.store(1 + x.load(relaxed) / 10, relaxed); });
}

CASE(a_history_outgrows_its_cap) { // incomplete
  // says: (x at weak_orders.cpp:
  count_round_and_round();
}

CASE(unless_a_bound_is_accepted) { // bounded --history 4
  // says: only the newest 4 stores
  count_round_and_round();
}

CASE(a_bound_that_cuts_nothing_off_leaves_it_verified) { // verified --history 4
  together([] { x.store(1, relaxed); }, [] { data = x.load(relaxed); });
}

CASE(a_fault_is_still_found_past_the_cap) { // assertions
  std::atomic<int> last = 0;
  together(
      [&] {
        for (int value = 1; value <= 300; ++value) x.store(value, relaxed);
        last.store(1, relaxed);
      },
      [&] { assert(last.load(relaxed) == 0 || x.load(relaxed) == 300); });
}

CASE(a_summary_does_not_make_old_values_come_back) { // verified
  together(
      [] {
        for (const int value : {2, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0}) x.store(value, relaxed);
      },
      [] { assert(x.load(relaxed) != 1 || x.load(relaxed) != 2); });
}
