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

CPPUNIT_TEST_FIXTURE(ShimTest, spinning_costs_no_more_than_it_saves_at_any_rate) {
  constexpr int waits = 5000;
  for (const std::chrono::nanoseconds wake_up : {4us, 20us}) {
    for (std::chrono::nanoseconds gap = 500ns; gap < 1s; gap += gap / 2) {
      native::SpinCredit credit;
      for (int sleep = 0; sleep < 100; ++sleep) credit.note_wake_up(wake_up);
      std::chrono::nanoseconds spent{};
      int saved = 0;
      for (int wait = 0; wait < waits; ++wait) {
        const std::chrono::nanoseconds spin = std::clamp(credit.allowance(), 0ns, gap);
        credit.settle(spin, spin == gap ? 1 : 0);
        spent += spin;
        saved += spin == gap ? 1 : 0;
      }
      const std::chrono::nanoseconds sleep_cost = wake_up / 2;
      CPPUNIT_ASSERT(spent <= (saved + waits / 3 + 60) * sleep_cost);
      CPPUNIT_ASSERT(gap > sleep_cost || saved == waits);
    }
  }
}

CPPUNIT_TEST_FIXTURE(ShimTest, a_thread_that_keeps_losing_its_processor_seldom_yields) {
  native::SpinCredit credit;
  int slow_yields = 0;
  native::Clock::time_point now(1h);
  for (const auto end = now + 10s; now < end; now += 1ms) {
    if (!credit.may_yield(now)) continue;
    credit.note_slow_yield(now += 3ms, 3ms);
    ++slow_yields;
  }
  CPPUNIT_ASSERT(slow_yields > 5 && slow_yields < 15 && credit.may_yield(now + 1s));
}

/// A shim with a condition of its own, which must be the one that a queue waits on.
struct OwnConditionShim : NativeShim {
  struct Condition : NativeShim::Condition {};
};
static_assert(native::waits_on_parkers<NativeShim> && !native::waits_on_parkers<OwnConditionShim>);

/// Each slot of the native queue has one atomic, so their number shows its memory.
struct CountingShim : NativeShim {
  static inline long atomics = 0;

  template <class T> struct Atomic : NativeShim::Atomic<T> {
    explicit Atomic(T value) : NativeShim::Atomic<T>(value) { ++atomics; }
    ~Atomic() { --atomics; }
  };
};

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

  template <class Shim> static void compare_each_with_a_deque(std::mt19937& random) {
    compare_with_a_deque(*linked_queue<Shim>(), unbounded, random);
    compare_with_a_deque(*linked_queue<Shim>(20), 20, random);
    for (const std::size_t capacity : {1, 4, 5, 600})
      compare_with_a_deque(*array_queue<Shim>(capacity), capacity, random);
  }
};

CPPUNIT_TEST_FIXTURE(QueueTest, array_and_linked_queues_behave_like_a_deque) {
  constexpr unsigned seed = 1;
  std::cout << "queue operations from seed " << seed << '\n';
  std::mt19937 random(seed);
  compare_each_with_a_deque<NativeShim>(random);
  compare_each_with_a_deque<OwnConditionShim>(random);
}

CPPUNIT_TEST_FIXTURE(QueueTest, a_linked_queues_memory_follows_its_length) {
  constexpr long slack = 3000; // the spare blocks
  const auto queue = linked_queue<CountingShim>();
  const auto offer = [&] {
    Task task = identified();
    const TaskId id = task.id();
    CPPUNIT_ASSERT(queue->offer(task));
    return id;
  };
  for (int task = 0; task < 20'000; ++task) offer();
  CPPUNIT_ASSERT(CountingShim::atomics > 20'000 && CountingShim::atomics < 20'000 + slack);
  queue->remove_if([](Task& task) { return is_chosen(task.id()); });
  CPPUNIT_ASSERT(CountingShim::atomics < 4000 + slack);
  while (queue->size() > 1) queue->poll();
  CPPUNIT_ASSERT(CountingShim::atomics < slack);
  for (int task = 0; task < 20'000; ++task) queue->remove(offer()); // behind one that stays
  CPPUNIT_ASSERT(CountingShim::atomics < slack && queue->size() == 1);
}

CPPUNIT_TEST_FIXTURE(QueueTest, an_offer_does_not_wait_for_a_consumer) {
  static Gate* stall = nullptr;
  for (const auto& queue : {linked_queue(), array_queue(1001)}) {
    Gate stalled;
    stall = &stalled;
    Task first = nothing;
    queue->offer(first);
    std::jthread consumer([&] { queue->remove_if([](Task&) { return stall->pass(); }); });
    eventually([&] { return stalled.arrived == 1; });
    for (int offered = 0; offered < 1000; ++offered) {
      Task task = nothing;
      CPPUNIT_ASSERT(queue->offer(task));
    }
    stalled.open();
    consumer.join();
    CPPUNIT_ASSERT_EQUAL(std::size_t{1000}, queue->size());
  }
}

CPPUNIT_TEST_FIXTURE(QueueTest, racing_producers_lose_no_task_and_each_keeps_its_order) {
  constexpr int producers = 3;
  constexpr int share = 10'000;
  static thread_local std::array<int, producers> last_seen{};
  for (const auto& queue : {linked_queue(), linked_queue(40), array_queue(40)}) {
    std::atomic<int> in_order = 0;
    std::vector<std::jthread> threads;
    for (int producer = 0; producer < producers; ++producer) {
      threads.emplace_back([&, producer] {
        for (int number = 1; number <= share; ++number) {
          Task task = [&in_order, producer, number] {
            if (std::exchange(last_seen.at(producer), number) < number) ++in_order;
          };
          while (!queue->offer(task)) std::this_thread::yield();
        }
      });
      threads.emplace_back([&] {
        for (int taken = 0; taken < share; ++taken) queue->take(patience).task();
      });
    }
    threads.clear();
    CPPUNIT_ASSERT(in_order == producers * share && queue->empty());
  }
}

// While one worker keeps up with a chain, the others are not woken. They must be once it blocks.
CPPUNIT_TEST_FIXTURE(QueueTest, idle_workers_take_over_from_one_that_blocks_after_a_chain) {
  constexpr int workers = 4;
  auto pool = fixed_thread_pool(workers);
  pool.prestart_all_core_threads();
  std::function<void(int, Gate*)> link = [&](int left, Gate* all_in) {
    if (left > 1) pool.execute([&link, left, all_in] { link(left - 1, all_in); });
    if (left <= workers) all_in->pass();
  };
  for (int round = 0; round < 30; ++round) {
    Gate all_in;
    pool.execute([&] { link(500, &all_in); });
    eventually([&] { return all_in.arrived == workers; });
    all_in.open();
    eventually([&] { return pool.active_count() == 0; });
  }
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
