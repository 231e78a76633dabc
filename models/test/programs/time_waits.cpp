// How timed waits end, and what the clock shows afterwards.
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cases.h"

using namespace std::chrono;

std::mutex mutex;
std::condition_variable changed;
int items = 0;
bool closed = false;

/// Two consumers wait for one item. The one that gets it sends the other home.
template <class Wait> void offer_one_item(Wait wait_a_while) {
  const auto consume = [](auto wait) {
    std::unique_lock lock(mutex);
    while (items == 0 && !closed) {
      if (!wait(lock)) return;
    }
    closed = true;
    changed.notify_all();
  };
  const std::jthread impatient(consume, wait_a_while);
  const std::jthread patient(consume, [](auto& lock) { return changed.wait(lock), true; });
  const std::lock_guard lock(mutex);
  ++items;
  changed.notify_one();
}

bool wait_briefly(std::unique_lock<std::mutex>& lock) {
  return changed.wait_for(lock, 100ms) == std::cv_status::no_timeout;
}

CASE(time_out_takes_a_notification) { // no-deadlock
  offer_one_item(wait_briefly);
}

CASE(no_time_out_takes_a_notification) { // verified --time-outs never
  offer_one_item(wait_briefly);
}

CASE(time_out_at_a_deadline_takes_a_notification) { // no-deadlock
  const auto deadline = steady_clock::now() + 1s;
  offer_one_item(
      [=](auto& lock) { return changed.wait_until(lock, deadline) == std::cv_status::no_timeout; });
}

CASE(looks_again_after_a_time_out) { // verified
  offer_one_item([](auto& lock) { return wait_briefly(lock) || items > 0; });
}

CASE(waits_until_a_date_on_a_clock_that_is_set) { // verified --system-clock settable
  const auto date = system_clock::now() + 1s;
  offer_one_item([=](auto& lock) {
    return changed.wait_until(lock, date) == std::cv_status::no_timeout || items > 0;
  });
}
