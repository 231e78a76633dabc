// Where the C++ mutexes allow less, or promise less, than the POSIX ones under them.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <shared_mutex>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;

constinit std::mutex mutex;
std::shared_timed_mutex shared;
int data = 0;

CASE(try_lock_may_fail_for_no_reason) { // assertions
  const std::unique_lock lock(mutex, std::try_to_lock);
  assert(lock.owns_lock()); // here
}

CASE(try_lock_shared_may_fail_for_no_reason) { // assertions
  const std::shared_lock lock(shared, std::try_to_lock);
  assert(lock.owns_lock()); // here
}

CASE(tries_until_it_succeeds) { // verified
  twice([] {
    while (!mutex.try_lock()) {
    }
    ++data;
    mutex.unlock();
  });
}

CASE(tries_a_mutex_that_it_holds) { // no-crash
  // says: that it holds already
  const std::lock_guard lock(mutex);
  if (mutex.try_lock()) mutex.unlock(); // here
}

CASE(unlocks_a_recursive_mutex_too_often) { // no-crash
  // says: a mutex that it does not hold
  std::recursive_mutex again;
  again.lock();
  again.unlock();
  again.unlock(); // here
}

CASE(unlocks_in_the_order_of_locking) { // verified
  std::mutex other;
  twice([&] {
    mutex.lock();
    other.lock();
    mutex.unlock();
    ++data;
    other.unlock();
  });
}

CASE(thread_ends_with_a_mutex) { // no-crash
  // says: a thread ends while it holds a C++ mutex
  std::thread([] { mutex.lock(); }).join();
}

CASE(main_returns_with_a_shared_lock) { // no-crash
  // says: a thread ends while it holds a C++ mutex
  shared.lock_shared();
}

CASE(exits_under_a_lock) { // verified
  const std::lock_guard lock(mutex);
  std::exit(0);
}

CASE(waits_without_the_lock) { // no-crash
  std::condition_variable changed;
  std::unique_lock lock(mutex, std::defer_lock);
  changed.wait(lock); // here
}

CASE(waits_for_a_negative_time) { // verified
  std::condition_variable changed;
  std::unique_lock lock(mutex);
  assert(!changed.wait_for(lock, -1ms, [] { return false; }));
  const std::shared_lock reading(shared);
  std::thread([] { assert(!shared.try_lock_for(-1ms)); }).join();
}

CASE(shared_lock_is_taken_twice) { // no-crash
  // says: a C++ shared mutex that it holds already
  const std::shared_lock outer(shared);
  const std::shared_lock inner(shared); // here
}

CASE(shared_lock_is_unlocked_as_exclusive) { // no-crash
  // says: unlock() is called on a mutex that is held shared
  std::shared_mutex plain;
  plain.lock_shared();
  plain.unlock(); // here
}

CASE(exclusive_lock_is_unlocked_as_shared) { // no-crash
  shared.lock();
  shared.unlock_shared(); // here
}

void read_once() { const std::shared_lock lock(shared); }

CASE(reader_waits_for_a_reader_behind_a_writer) { // no-deadlock
  together([] { const std::unique_lock lock(shared); },
           [] {
             const std::shared_lock lock(shared);
             std::thread(read_once).join();
           });
}

CASE(readers_share) { // verified
  const std::shared_lock lock(shared);
  std::thread(read_once).join();
}

CASE(reader_may_pass_a_writer) { // assertions
  std::atomic<bool> is_coming = false;
  together(
      [&] {
        is_coming = true;
        const std::unique_lock lock(shared);
        data = 1;
      },
      [&] {
        if (!is_coming) return;
        const std::shared_lock lock(shared);
        assert(data == 1); // here
      });
}
