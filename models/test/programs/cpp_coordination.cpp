// Semaphores, latches and barriers.

#include <barrier>
#include <latch>
#include <semaphore>

#include "cases.h"
#include "together.hpp"

int data = 0;

CASE(binary_semaphore_is_released_twice) { // no-crash
  // says: released past its max()
  std::binary_semaphore signal(0);
  together([&] { signal.acquire(); },
           [&] {
             signal.release();
             signal.release(); // here
           });
}

CASE(semaphore_starts_above_its_maximum) {     // no-crash
  const std::counting_semaphore<2> permits(3); // here
}

CASE(semaphore_is_released_to_its_maximum) { // verified
  std::counting_semaphore<2> permits(0);
  together([&] { permits.acquire(); },
           [&] {
             permits.release(2);
             permits.acquire();
           });
}

CASE(try_acquire_may_fail_for_no_reason) { // assertions
  std::binary_semaphore permit(1);
  assert(permit.try_acquire()); // here
}

CASE(latch_is_counted_below_zero) { // no-crash
  // says: below zero
  std::latch done(1);
  twice([&] { done.count_down(); });
}

CASE(try_wait_may_fail_for_no_reason) { // assertions
  const std::latch done(0);
  assert(done.try_wait()); // here
}

CASE(waiter_frees_the_latch) { // verified
  auto* const done = new std::latch(1);
  together([=] { done->count_down(); },
           [=] {
             done->wait();
             delete done;
           });
}

CASE(completion_comes_between_phases) { // verified
  std::barrier met(2, []() noexcept { ++data; });
  twice([&] {
    for (int phase = 1; phase <= 2; ++phase) {
      met.arrive_and_wait();
      assert(data == phase);
    }
  });
}

CASE(completion_may_run_on_a_waiter) { // assertions
  const auto main_thread = std::this_thread::get_id();
  std::barrier met(3, [&]() noexcept { assert(std::this_thread::get_id() == main_thread); });
  static_cast<void>(met.arrive());
  twice([&] { met.arrive_and_wait(); });
}

CASE(thread_drops_out) { // verified
  std::barrier met(2);
  together(
      [&] {
        data = 1;
        met.arrive_and_drop();
      },
      [&] {
        met.wait(met.arrive());
        assert(data == 1);
        met.arrive_and_wait();
      });
}

CASE(arrives_for_too_many) { // no-crash
  // says: than its phase expects
  std::barrier met(2);
  static_cast<void>(met.arrive(3)); // here
}

CASE(arrives_after_all_have_dropped) { // no-crash
  std::barrier met(1);
  met.arrive_and_drop();
  met.arrive_and_wait(); // here
}

CASE(token_is_too_old) { // no-crash
  // says: two phases old
  std::barrier met(1);
  auto token = met.arrive();
  met.arrive_and_wait();
  met.wait(std::move(token)); // here
}

CASE(arrival_alone_orders_nothing) { // no-data-race
  std::barrier met(3);
  twice([&] {
    static_cast<void>(met.arrive());
    ++data; // here
  });
}

CASE(barrier_is_freed_under_a_waiter) { // no-use-after-free
  auto* const met = new std::barrier(2);
  together([=] { met->arrive_and_wait(); },
           [=] {
             met->arrive_and_wait();
             delete met;
           });
}
