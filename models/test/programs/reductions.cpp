// Faults that hide behind a reduction of the search, or behind one of its limits.

#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <memory>
#include <mutex>

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cases.h"
#include "together.hpp"

std::mutex mutex;
std::condition_variable changed;
std::atomic<bool> is_cancelled;
std::atomic<bool> is_done;
std::atomic<int> progress;
int data = 0;

// ---- Merged steps and known states

CASE(reads_after_announcing_its_end) { // no-use-after-free
  int* const job = new int(7);
  together(
      [job] {
        const bool was_cancelled = is_cancelled;
        is_done = true;
        if (!was_cancelled) std::printf("%d\n", *job);
      },
      [job] {
        is_cancelled = true;
        while (!is_done) std::this_thread::yield();
        progress = 1;
        delete job;
      });
}

CASE(reads_after_a_load_that_is_overtaken) { // no-data-race
  together(
      [] {
        if (!is_cancelled) std::printf("%d\n", data); // here
      },
      [] {
        is_cancelled = true;
        progress = 1;
        progress = 2;
        data = 1; // here
      });
}

CASE(a_detached_thread_is_not_ordered_by_its_end) { // no-data-race
  std::thread([] {
    const bool was_cancelled = is_cancelled;
    is_done = true;
    if (!was_cancelled) std::printf("%d\n", data);
  }).detach();
  is_cancelled = true;
  while (!is_done) std::this_thread::yield();
  progress = 1;
  data = 1;
}

CASE(a_counter_does_not_hide_a_mutex) { // no-deadlock
  struct Statistics {
    long requests, unused[4];
  };
  std::thread([] {}).join();
  const auto statistics = std::make_unique<Statistics>();
  const auto lock = std::make_unique<pthread_mutex_t>(pthread_mutex_t PTHREAD_MUTEX_INITIALIZER);
  together(
      [&] {
        pthread_mutex_lock(lock.get());
        if (is_done) pthread_mutex_unlock(lock.get());
      },
      [&] {
        is_done = true;
        ++statistics->requests;
      });
  pthread_mutex_lock(lock.get()); // here
  pthread_mutex_unlock(lock.get());
}

pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
CASE(a_new_thread_does_not_own_a_dead_ones_mutex) { // no-deadlock
  std::thread([] { pthread_mutex_lock(&recursive); }).join();
  for (int round = 0; round < 3; ++round) {
    std::thread([] {}).join();
  }
  std::thread([] { pthread_mutex_lock(&recursive); }).join();
}

// ---- Spurious events

void poll_for_a_waiter() {
  together(
      [] {
        std::unique_lock lock(mutex);
        changed.wait(lock);
        is_done = true;
      },
      [] {
        changed.notify_one();
        while (!is_done) std::this_thread::yield();
      });
}
CASE(a_spurious_wake_up_rescues_nobody) { // no-livelock
  poll_for_a_waiter();
}
CASE(nor_does_one_from_a_budget) { // no-livelock --spurious-wakeups 2
  poll_for_a_waiter();
}
CASE(a_bounded_search_finds_a_livelock) { // no-livelock --bound 1
  poll_for_a_waiter();
}
CASE(a_bounded_search_lets_a_spin_pass) { // bounded --bound 1
  together([] { is_done = true; },
           [] {
             while (!is_done) std::this_thread::yield();
           });
}

/// Returns how many waits it took, up to `most`.
int waits_for_the_flag(int most) {
  int waits = 0;
  together(
      [] {
        const std::lock_guard lock(mutex);
        is_done = true;
        changed.notify_one();
      },
      [&] {
        std::unique_lock lock(mutex);
        for (; !is_done && waits < most; ++waits) changed.wait(lock);
      });
  return waits;
}
CASE(any_number_of_spurious_wake_ups_may_come) { // assertions
  assert(waits_for_the_flag(5) < 5);             // here
}
CASE(counting_them_has_no_end) { // incomplete
  // says: --spurious-wakeups
  std::printf("%d\n", waits_for_the_flag(1'000'000));
}

long futex(int operation, int value) {
  return syscall(SYS_futex, &progress, operation, value, nullptr);
}

void set_and_wake() {
  progress = 1;
  futex(FUTEX_WAKE_PRIVATE, 1);
}
CASE(a_futex_may_wake_spuriously) { // assertions
  together(set_and_wake, [] {
    futex(FUTEX_WAIT_PRIVATE, 0);
    assert(progress == 1); // here
  });
}
CASE(a_loop_round_a_futex_does_not_mind) { // verified
  together(set_and_wake, [] {
    while (progress == 0) futex(FUTEX_WAIT_PRIVATE, 0);
  });
}
CASE(a_futex_counts_whom_it_wakes) { // verified
  assert(futex(FUTEX_WAKE_PRIVATE, 2) == 0);
  together([] { futex(FUTEX_WAIT_PRIVATE, 0); },
           [] {
             while (futex(FUTEX_WAKE_PRIVATE, 1) == 0) {
             }
           });
}
CASE(waking_nobody_for_ever) { // no-livelock
  while (futex(FUTEX_WAKE_PRIVATE, 1) == 0) {
  }
}

// ---- Leaks and limits

CASE(a_leak_does_not_hide_an_assertion) { // assertions
  static_cast<void>(new int);
  together(
      [] {
        progress = 1;
        progress = 2;
        progress = 0;
      },
      [] {
        const int before = progress;
        assert(before != 1 || progress != 2); // here
      });
}

CASE(a_long_list_is_destroyed_by_recursion) { // verified
  struct Link {
    std::unique_ptr<Link> next;
  };
  std::unique_ptr<Link> head;
  for (int count = 0; count < 20'000; ++count) head.reset(new Link{std::move(head)});
}

int retry() { return is_done ? 0 : retry() + data; }
CASE(recursion_that_repeats_is_a_fault) { // no-crash
  // says: recurses without end
  progress = retry();
}

int count_down() { return --progress == 0 ? 0 : count_down() + data; }
CASE(recursion_that_makes_progress_is_not) { // verified
  progress = 2000;
  data = count_down();
}
