// What runs, and in which order, as a thread of a C++ program ends.

#include <cxxabi.h>
#include <pthread.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <vector>

#include "cases.h"
#include "together.hpp"

int total = 0;

struct Tally {
  int count = 0;
  ~Tally() { total += count; }
};
thread_local Tally tally;

CASE(future_is_ready_after_the_thread_locals) { // verified
  std::promise<void> done;
  const std::future<void> finished = done.get_future();
  together(
      [&] {
        tally.count = 3;
        done.set_value_at_thread_exit();
      },
      [&] {
        finished.wait();
        assert(total == 3);
      });
}

CASE(notification_comes_after_the_thread_locals) { // verified
  std::mutex mutex;
  std::condition_variable changed;
  bool is_done = false;
  together(
      [&] {
        tally.count = 3;
        std::unique_lock lock(mutex);
        is_done = true;
        std::notify_all_at_thread_exit(changed, std::move(lock));
      },
      [&] {
        std::unique_lock lock(mutex);
        changed.wait(lock, [&] { return is_done; });
        assert(total == 3);
      });
}

thread_local std::vector<int> buffer;

CASE(key_destructor_reads_a_thread_local) { // no-use-after-free
  pthread_key_t key = 0;
  pthread_key_create(&key, [](void* first) { total = *static_cast<int*>(first); }); // here
  std::thread([&] {
    buffer.push_back(1);
    pthread_setspecific(key, buffer.data());
  }).join();
}

CASE(pthread_exit_is_swallowed) { // no-crash
  // says: does not rethrow it
  std::thread([] {
    try {
      pthread_exit(nullptr);
    } catch (...) {
    }
  }).join();
}

CASE(pthread_exit_is_passed_on) { // verified
  std::thread([] {
    const Tally local{1};
    try {
      try {
        pthread_exit(nullptr);
      } catch (const abi::__forced_unwind&) {
        total += 2;
        throw;
      }
    } catch (...) {
      total += 4;
      throw;
    }
  }).join();
  assert(total == 7);
}

CASE(main_exits_before_a_static_is_destroyed) { // verified
  static const Tally last{1};
  std::thread([] { assert(total == 0); }).detach();
  pthread_exit(nullptr);
}

CASE(holders_of_an_exception_do_not_order_each_other) { // no-data-race
  const std::exception_ptr kept = std::make_exception_ptr(1);
  std::atomic<bool> hint = false;
  together(
      [&] {
        total = 1;
        static_cast<void>(std::exception_ptr(kept));
        hint.store(true, std::memory_order_relaxed);
      },
      [&] {
        if (!hint.load(std::memory_order_relaxed)) return;
        static_cast<void>(std::exception_ptr(kept));
        assert(total == 1);
      });
}

CASE(last_holder_destroys_an_exception) { // verified
  std::exception_ptr first = std::make_exception_ptr(std::vector<int>{1});
  std::exception_ptr second = first;
  const auto use = [](std::exception_ptr& held) {
    try {
      std::rethrow_exception(std::move(held));
    } catch (const std::vector<int>& numbers) {
      assert(numbers[0] == 1);
    }
  };
  together([&] { use(first); }, [&] { use(second); });
}
