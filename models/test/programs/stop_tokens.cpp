// The models of stop tokens and of condition_variable_any.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <stop_token>

#include "cases.h"
#include "together.hpp"

using namespace std::chrono_literals;

int data;

CASE(only_one_request_is_the_first) { // verified
  std::stop_source source;
  std::atomic<int> firsts = 0;
  twice([&] { firsts += source.request_stop() ? 1 : 0; });
  assert(firsts == 1 && source.get_token().stop_requested());
}

CASE(a_stop_is_possible_while_there_is_a_source) { // verified
  std::optional<std::stop_source> source(std::in_place);
  const std::stop_token token = source->get_token();
  assert(token.stop_possible() && token == source->get_token() && token != std::stop_token());
  std::optional<std::stop_source> copy = source;
  source.reset();
  assert(token.stop_possible());
  copy.reset();
  assert(!token.stop_possible() && !std::stop_source(std::nostopstate).request_stop());
}

CASE(a_request_orders_what_came_before) { // verified
  std::stop_source source;
  together([&] { data = 1, source.request_stop(); },
           [&] { assert(!source.stop_requested() || data == 1); });
}

CASE(a_token_that_says_no_orders_nothing) { // no-data-race
  std::stop_source source;
  together([&] { source.request_stop(), data = 1; },
           [&] { data = source.stop_requested() ? 0 : 2; });
}

CASE(a_callback_runs_once_or_not_at_all) { // verified
  std::stop_source source;
  together([&] { source.request_stop(); },
           [&] {
             int runs = 0;
             const bool was_stopped = source.stop_requested();
             static_cast<void>(std::stop_callback(source.get_token(), [&] { ++runs; }));
             assert(runs == 1 || (runs == 0 && !was_stopped)); // its destructor has waited
           });
}

CASE(a_callback_may_destroy_itself) { // verified
  struct Reset {
    void operator()() const { self->reset(); }
    std::unique_ptr<std::stop_callback<Reset>>* self;
  };
  std::stop_source source;
  std::unique_ptr<std::stop_callback<Reset>> callback;
  callback = std::make_unique<std::stop_callback<Reset>>(source.get_token(), Reset{&callback});
  source.request_stop();
  assert(callback == nullptr);
}

CASE(its_destructor_waits_for_a_callback_that_needs_our_lock) { // no-deadlock
  std::stop_source source;
  std::mutex mutex;
  together([&] { source.request_stop(); },
           [&] {
             std::optional<std::stop_callback<void (*)()>> callback;
             static std::mutex* needed;
             needed = &mutex;
             callback.emplace(source.get_token(), [] { const std::lock_guard lock(*needed); });
             const std::lock_guard lock(mutex);
             callback.reset();
           });
}

template <class Mutex, template <class> class Lock> void wait_for_work_or_stop() {
  Mutex mutex;
  std::condition_variable_any changed;
  bool has_work = false;
  const auto work = [&](const std::stop_token& token) {
    Lock<Mutex> lock(mutex);
    assert(changed.wait(lock, token, [&] { return has_work; }) == has_work);
    assert(has_work || token.stop_requested());
  };
  std::jthread stopped(work);
  std::jthread notified(work);
  stopped.request_stop();
  std::lock_guard{mutex}, has_work = true;
  changed.notify_all();
  notified.join();
}

CASE(a_wait_ends_at_a_notification_or_a_stop) { // verified
  wait_for_work_or_stop<std::mutex, std::unique_lock>();
}

CASE(with_any_kind_of_lock) { // verified
  wait_for_work_or_stop<std::shared_mutex, std::shared_lock>();
}

CASE(a_wait_without_the_token_misses_the_stop) { // no-deadlock
  std::mutex mutex;
  std::condition_variable_any changed;
  std::jthread worker([&](const std::stop_token& token) {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return token.stop_requested(); });
  });
  worker.request_stop();
  changed.notify_all();
}

CASE(waiters_may_have_different_mutexes) { // verified
  std::condition_variable_any changed;
  const auto work = [&](const std::stop_token& token) {
    std::mutex own;
    std::unique_lock lock(own);
    changed.wait(lock, token, [] { return false; });
  };
  const std::jthread first(work);
  const std::jthread second(work);
}

CASE(a_timed_wait_takes_its_time_unless_it_is_stopped) { // verified
  const std::jthread worker([](const std::stop_token& token) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    const auto start = std::chrono::steady_clock::now();
    assert(!std::condition_variable_any().wait_for(lock, token, 1s, [] { return false; }));
    assert(token.stop_requested() || std::chrono::steady_clock::now() - start >= 1s);
  });
}
