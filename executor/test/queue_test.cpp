#include <deque>
#include <iostream>
#include <random>

#include "shim_contract.hpp"
#include "support.hpp"

namespace ctlpool::test {
namespace {

struct ShimTest : PoolTest {};

CPPUNIT_TEST_FIXTURE(ShimTest, the_native_shim_keeps_the_contract) {
  static std::atomic<bool> broken = false;
  const auto expect = [](bool holds) {
    if (!holds) broken = true;
  };
  for (const Clause& clause : ShimContract<NativeShim>::clauses) {
    for (int round = 0; round < 20; ++round)
      clause.body({.expect = expect, .short_time = round * 10us + 1us});
    CPPUNIT_ASSERT_MESSAGE(std::string(clause.name), !broken);
  }
}

CPPUNIT_TEST_FIXTURE(ShimTest, ids_stay_unique_from_one_block_to_the_next) {
  std::vector<TaskId> ids(300'000);
  const auto draw = [&](std::size_t from) {
    std::generate_n(&ids[from], 100'000, NativeShim::unique_id);
  };
  draw(0);
  std::jthread(draw, 100'000).join();
  draw(200'000);
  std::ranges::sort(ids);
  CPPUNIT_ASSERT(std::ranges::adjacent_find(ids) == ids.end());
}

CPPUNIT_TEST_FIXTURE(ShimTest, a_mutex_that_is_held_for_long_is_handed_over) {
  NativeShim::Mutex mutex;
  std::unique_lock lock(mutex);
  std::jthread rival([&] {
    const std::lock_guard rival_lock(mutex);
    log.add("rival");
  });
  std::this_thread::sleep_for(4 * a_moment);
  log.add("holder");
  lock.unlock();
  rival.join();
  expect_log("holder; rival");
}

struct QueueTest : PoolTest {
  static Task identified() {
    Task task = nothing;
    task.identify<NativeShim>();
    return task;
  }

  static bool is_chosen(TaskId id) { return static_cast<std::uint64_t>(id) % 5 != 0; }

  /// In turns of growing and shrinking, so that the queue spans many blocks and then none.
  static void compare_with_a_deque(WorkQueue& queue, std::size_t capacity, std::mt19937& random) {
    std::deque<TaskId> model;
    for (int step = 0; step < 30'000; ++step) {
      const bool growing = step / 3000 % 2 == 0;
      if (random() % 100 < (growing ? 75U : 30U)) {
        Task task = identified();
        const bool fits = model.size() < capacity;
        if (fits) model.push_back(task.id());
        CPPUNIT_ASSERT(queue.offer(task) == fits && static_cast<bool>(task) != fits);
      } else if (model.empty()) {
        CPPUNIT_ASSERT(!queue.poll() && !queue.remove(identified().id()));
      } else if (random() % 500 == 0) {
        const auto removed = queue.remove_if([](Task& task) { return is_chosen(task.id()); });
        CPPUNIT_ASSERT(removed.size() == std::erase_if(model, is_chosen));
        CPPUNIT_ASSERT(std::ranges::is_sorted(removed, {}, &Task::id));
      } else {
        const bool oldest = random() % 3 == 0;
        const auto at = model.begin() + static_cast<long>(oldest ? 0 : random() % model.size());
        CPPUNIT_ASSERT((oldest ? queue.poll() : queue.remove(*at)).id() == *at);
        model.erase(at);
      }
      CPPUNIT_ASSERT(queue.remaining_capacity() == capacity - model.size());
      if (step % 500 == 0) CPPUNIT_ASSERT(std::ranges::equal(queue.ids(), model));
    }
  }
};

CPPUNIT_TEST_FIXTURE(QueueTest, array_and_linked_queues_behave_like_a_deque) {
  constexpr unsigned seed = 1;
  std::cout << "queue operations from seed " << seed << '\n';
  std::mt19937 random(seed);
  compare_with_a_deque(*linked_queue(), unbounded, random);
  compare_with_a_deque(*linked_queue(20), 20, random);
  for (const std::size_t capacity : {1, 4, 5, 600})
    compare_with_a_deque(*array_queue(capacity), capacity, random);
}

CPPUNIT_TEST_FIXTURE(QueueTest, bad_capacities_are_refused) {
  constexpr auto negative = static_cast<std::size_t>(-5);
  CPPUNIT_ASSERT_THROW(array_queue(0), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(array_queue(negative), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(array_queue(unbounded), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(linked_queue(0), std::invalid_argument);
  CPPUNIT_ASSERT_THROW(linked_queue(negative), std::invalid_argument);
}

CPPUNIT_TEST_FIXTURE(QueueTest, take_ends_with_a_time_out_or_an_interrupt) {
  for (const auto& queue : {linked_queue(), synchronous_queue()}) {
    CPPUNIT_ASSERT(queue->take(0s).timed_out && queue->take(a_moment).timed_out);
    const std::jthread interrupter([&taker = Thread::current()] { taker.interrupt(); });
    const Taken taken = queue->take(forever);
    CPPUNIT_ASSERT(!taken.task && !taken.timed_out && !this_thread::is_interrupted());
  }
}

CPPUNIT_TEST_FIXTURE(QueueTest, a_synchronous_queue_takes_one_task_for_each_waiting_taker) {
  const auto queue = synchronous_queue();
  Task first = log.task("first");
  Task second = log.task("second");
  CPPUNIT_ASSERT(!queue->offer(first));
  std::jthread taker([&] { queue->take(patience).task(); });
  eventually([&] { return queue->offer(first); });
  CPPUNIT_ASSERT(!queue->offer(second) && queue->empty() && !queue->poll());
  taker.join();
  expect_log("first");
}

} // namespace
} // namespace ctlpool::test
