// The parts of the native shim that only very many tasks reach.

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_set>

#include "support.hpp"

namespace ctlpool::test {
namespace {

using Slabs = native::Slabs<native::DefaultSpinning>;

template <std::size_t Words> struct Numbered {
  Numbered(std::shared_ptr<int> counted, long number) : counted(std::move(counted)) {
    words.fill(number);
  }

  std::shared_ptr<int> counted;
  std::array<long, Words> words{};
};
template <std::size_t Words> using Objects = std::vector<std::shared_ptr<Numbered<Words>>>;

struct NativeTest : PoolTest {
  template <std::size_t Words> Objects<Words> make(long count) {
    Objects<Words> objects(count);
    for (long number = 0; number < count; ++number)
      objects[number] = slabs->make_shared<Numbered<Words>>(counted, counted, number);
    return objects;
  }

  template <std::size_t Words> static bool are_intact(const Objects<Words>& objects) {
    long number = 0;
    return std::ranges::all_of(objects, [&](const auto& object) {
      const long wanted = number++;
      return !object || (object->words.front() == wanted && object->words.back() == wanted);
    });
  }

  std::shared_ptr<int> counted = std::make_shared<int>();
  std::unique_ptr<Slabs> slabs = std::make_unique<Slabs>();
};

CPPUNIT_TEST_FIXTURE(NativeTest, objects_of_any_size_outlive_their_slabs) {
  const auto small = make<1>(3 * Slabs::many);
  const auto middling = make<40>(5000);
  const auto too_large = make<100>(100);
  slabs.reset();
  CPPUNIT_ASSERT(are_intact(small) && are_intact(middling) && are_intact(too_large));
}

CPPUNIT_TEST_FIXTURE(NativeTest, freed_cells_are_used_again) {
  const auto from_malloc = make<20>(Slabs::many);
  auto first = make<20>(20'000);
  std::unordered_set<const void*> freed;
  for (std::size_t index = 0; index < first.size(); index += 2)
    freed.insert(std::exchange(first[index], {}).get());
  const auto second = make<20>(20'000);
  for (const auto& object : second) freed.erase(object.get());
  CPPUNIT_ASSERT(freed.empty() && are_intact(first) && are_intact(second));
}

CPPUNIT_TEST_FIXTURE(NativeTest, many_timers_run_or_are_cancelled_and_outlive_their_executor) {
  constexpr int timers = 10'000;
  std::vector<Future<void>> distant(Slabs::many + timers);
  {
    ScheduledThreadPoolExecutor pool({.core_pool_size = 2,
                                      .execute_existing_delayed_tasks_after_shutdown_policy = false,
                                      .remove_on_cancel_policy = true});
    for (Future<void>& future : distant) future = pool.schedule(std::function<void()>(nothing), 1h);
    std::atomic<int> runs = 0;
    const std::function<void()> count_run = [&] { ++runs; };
    const auto set_timers = [&] {
      for (int timer = 0; timer < timers; ++timer) pool.schedule(count_run, timer % 7 * 1ms);
    };
    const std::jthread rival(set_timers);
    for (int timer = 0; timer < timers; ++timer)
      CPPUNIT_ASSERT(std::exchange(distant[2 * timer], distant.back()).cancel());
    set_timers();
    eventually([&] { return runs == 2 * timers; });
    CPPUNIT_ASSERT_EQUAL(static_cast<std::size_t>(Slabs::many), pool.queue().size());
  }
  CPPUNIT_ASSERT(std::ranges::all_of(distant, &Future<void>::is_cancelled));
}

CPPUNIT_TEST_FIXTURE(NativeTest, a_producer_holds_back_only_for_fast_takers_and_not_for_long) {
  const auto looks = [](std::uint64_t position, std::uint64_t taken_a_look) {
    std::uint64_t count = 0;
    native::hold_back<native::DefaultSpinning>(position, [&] { return taken_a_look * count++; });
    return static_cast<int>(count);
  };
  CPPUNIT_ASSERT_EQUAL(0, looks(1000, 100));    // not its turn to look
  CPPUNIT_ASSERT_EQUAL(1, looks(255, 100));     // a short queue
  CPPUNIT_ASSERT_EQUAL(2, looks(1023, 1));      // slow takers
  CPPUNIT_ASSERT_EQUAL(7, looks(1023, 100));    // until they have caught up
  CPPUNIT_ASSERT_EQUAL(33, looks(65'535, 100)); // or its patience ends
}

} // namespace
} // namespace ctlpool::test
