#include <array>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <queue>
#include <set>
#include <span>

#include "support.hpp"

namespace ctlpool::test {
namespace {

int forty_two() { return 42; }

struct FutureTest : PoolTest {
  ThreadPoolExecutor pool = single_thread_executor();

  void tearDown() override {
    gate.open();
    pool.close();
  }
};

CPPUNIT_TEST_FIXTURE(FutureTest, get_returns_the_result_to_every_copy_every_time) {
  const Future<std::string> future = pool.submit([] { return std::string(100, 'x'); });
  CPPUNIT_ASSERT_EQUAL(std::string(100, 'x'), Future<std::string>(future).get());
  CPPUNIT_ASSERT_EQUAL(std::string(100, 'x'), future.get(-1s));
  CPPUNIT_ASSERT(future.is_done() && !future.is_cancelled());
}

CPPUNIT_TEST_FIXTURE(FutureTest, get_rethrows_and_the_worker_lives_on) {
  const auto self = [] { return Thread::current().name(); };
  const std::string worker = pool.submit(self).get();
  const auto future = pool.submit(fail);
  CPPUNIT_ASSERT_THROW(future.get(), TaskFailure);
  CPPUNIT_ASSERT_THROW(future.take(), TaskFailure);
  CPPUNIT_ASSERT(future.is_done() && !future.is_cancelled() && !future.cancel());
  CPPUNIT_ASSERT_EQUAL(worker, pool.submit(self).get());
}

CPPUNIT_TEST_FIXTURE(FutureTest, any_kind_of_callable_is_a_task) {
  struct alignas(128) Aligned {
    bool operator()() const { return reinterpret_cast<std::uintptr_t>(this) % 128 == 0; }
  };
  const std::function<int()> wrapped = forty_two;
  auto stateful = [calls = 0]() mutable { return ++calls; };
  CPPUNIT_ASSERT(pool.submit(forty_two).get() == 42 && pool.submit(&forty_two).get() == 42);
  CPPUNIT_ASSERT(pool.submit(wrapped).get() == 42 && pool.submit(Aligned()).get());
  CPPUNIT_ASSERT(pool.submit(stateful).get() == 1 && pool.submit(std::ref(stateful)).get() == 1);
  CPPUNIT_ASSERT_EQUAL(2, stateful());
  std::packaged_task<int()> packaged(forty_two);
  std::future<int> standard = packaged.get_future();
  pool.execute(forty_two);
  pool.execute([this, large = std::array<int, 99>{3}] { count += large[0]; });
  pool.execute([this, owned = std::make_unique<int>(4)](std::stop_token&&) { count += *owned; });
  pool.execute(std::move(packaged));
  CPPUNIT_ASSERT(standard.get() == 42 && count == 7);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_move_only_result_is_handed_out_once) {
  const auto future = pool.submit(
      [owned = std::make_unique<int>(7)]() mutable -> auto&& { return std::move(owned); });
  CPPUNIT_ASSERT_EQUAL(7, *future.get());
  CPPUNIT_ASSERT_THROW(future.get(), std::logic_error);
  CPPUNIT_ASSERT(pool.submit([] { return std::vector<std::unique_ptr<int>>(3); }).get().size() ==
                 3);
}

CPPUNIT_TEST_FIXTURE(FutureTest, take_moves_a_result_that_could_be_copied) {
  const auto future = pool.submit([] { return std::make_shared<int>(); });
  CPPUNIT_ASSERT(future.take().use_count() == 1);
  CPPUNIT_ASSERT_THROW(future.get(), std::logic_error);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_reference_or_an_iterator_stays_what_it_is) {
  std::vector<std::unique_ptr<int>> owners(1);
  const auto reference = pool.submit([&]() -> auto& { return owners; });
  const auto constant = pool.submit([&](const std::stop_token&) -> const auto& { return count; });
  const auto iterator = pool.submit([&] { return owners.begin(); });
  CPPUNIT_ASSERT(&reference.get() == &owners && &reference.get() == &owners);
  CPPUNIT_ASSERT(&constant.get() == &count);
  CPPUNIT_ASSERT(iterator.get() == iterator.get());
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_result_whose_move_throws_is_a_failure) {
  struct Brittle {
    Brittle() = default;
    Brittle(const Brittle& /*other*/) { fail(); }
  };
  CPPUNIT_ASSERT_THROW(pool.submit([] { return Brittle(); }).get(), TaskFailure);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_future_does_not_keep_its_function_alive) {
  const auto captured = std::make_shared<int>();
  const auto future = pool.submit([captured] { return 1; });
  pool = single_thread_executor();
  CPPUNIT_ASSERT(captured.use_count() == 1 && future.get() == 1);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_timed_get_gives_up_and_leaves_the_task_alone) {
  const auto future = pool.submit(gate.task());
  CPPUNIT_ASSERT_THROW(future.get(0s), TimedOut);
  CPPUNIT_ASSERT_THROW(future.take(std::chrono::hours::min()), TimedOut);
  const auto start = std::chrono::steady_clock::now();
  CPPUNIT_ASSERT(!future.wait(a_moment) && !future.is_done());
  CPPUNIT_ASSERT(std::chrono::steady_clock::now() - start >= a_moment);
  gate.open();
  CPPUNIT_ASSERT(future.get(std::chrono::hours::max()));
}

CPPUNIT_TEST_FIXTURE(FutureTest, an_interrupt_ends_get_unless_the_result_is_there) {
  const auto future = pool.submit(gate.task());
  this_thread::interrupt();
  CPPUNIT_ASSERT_THROW(future.get(), Interrupted);
  const std::jthread interrupter([&waiter = Thread::current()] { waiter.interrupt(); });
  CPPUNIT_ASSERT_THROW(future.get(patience), Interrupted);
  CPPUNIT_ASSERT(!this_thread::is_interrupted() && !future.is_done());
  gate.open();
  future.wait();
  this_thread::interrupt();
  CPPUNIT_ASSERT(future.get());
  CPPUNIT_ASSERT(this_thread::interrupted());
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_result_and_a_cancel_each_wake_every_waiter) {
  const auto running = pool.submit(gate.task());
  const auto queued = pool.submit(nothing);
  std::vector<std::jthread> waiters(4);
  for (std::jthread& waiter : waiters)
    waiter = std::jthread([&] { count += queued.wait(patience) && running.get(patience); });
  std::this_thread::sleep_for(a_moment);
  queued.cancel();
  std::this_thread::sleep_for(a_moment);
  gate.open();
  waiters.clear();
  CPPUNIT_ASSERT_EQUAL(4, count.load());
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_task_cancelled_in_the_queue_never_runs) {
  occupy(pool);
  for (const bool may_interrupt : {false, true}) {
    const auto future = pool.submit(counting());
    CPPUNIT_ASSERT(future.cancel(may_interrupt) && !future.cancel(may_interrupt));
    CPPUNIT_ASSERT(future.is_done() && future.is_cancelled());
    CPPUNIT_ASSERT_THROW(future.get(), Cancelled);
  }
  tearDown();
  CPPUNIT_ASSERT(count == 0 && gate.interrupted == 0);
}

CPPUNIT_TEST_FIXTURE(FutureTest, cancel_without_interrupt_lets_the_task_run_on) {
  const auto future = pool.submit([this](const std::stop_token& token) {
    if (gate.pass() && !token.stop_requested()) ++count;
    fail();
  });
  gate.await_arrivals(1);
  CPPUNIT_ASSERT(future.cancel());
  tearDown();
  CPPUNIT_ASSERT_EQUAL(1, count.load());
  CPPUNIT_ASSERT_THROW(future.get(), Cancelled);
}

CPPUNIT_TEST_FIXTURE(FutureTest, cancel_with_interrupt_wakes_the_task_and_stops_its_token_only) {
  const auto future = pool.submit([this](const std::stop_token& token) {
    gate.pass();
    while (!token.stop_requested()) std::this_thread::yield();
  });
  const auto next =
      pool.submit([](const std::stop_token& token) { return token.stop_requested(); });
  gate.await_arrivals(1);
  CPPUNIT_ASSERT(future.cancel(true));
  CPPUNIT_ASSERT(!next.get(patience) && gate.interrupted == 1);
  CPPUNIT_ASSERT_THROW(future.get(), Cancelled);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_late_cancel_fails_and_interrupts_nobody) {
  const auto finished = pool.submit(forty_two);
  occupy(pool);
  CPPUNIT_ASSERT(!finished.cancel(true) && !finished.is_cancelled() && finished.get() == 42);
  tearDown();
  CPPUNIT_ASSERT_EQUAL(0, gate.interrupted.load());
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_racing_cancel_never_interrupts_the_next_task) {
  for (int round = 0; round < 300; ++round) {
    std::atomic<bool> cancelled = false;
    const auto target = pool.submit([] { std::this_thread::yield(); });
    const auto next = pool.submit([&] {
      while (!cancelled) std::this_thread::yield();
      return this_thread::is_interrupted();
    });
    for (int delay = round % 3; delay > 0; --delay) std::this_thread::yield();
    const bool won = target.cancel(true);
    cancelled = true;
    CPPUNIT_ASSERT(!next.get() && won == target.is_cancelled());
  }
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_future_whose_task_is_dropped_completes) {
  pool = ThreadPoolExecutor({.work_queue = array_queue(1), .rejection_handler = DiscardPolicy()});
  occupy(pool);
  const auto removed = pool.submit(nothing);
  const auto discarded = pool.submit(nothing);
  CPPUNIT_ASSERT(pool.remove(removed.task_id()));
  const auto oldest = pool.submit(nothing);
  pool.set_rejection_handler(DiscardOldestPolicy());
  const auto returned = pool.submit(nothing);
  pool.shutdown_now();
  for (const auto& future : {removed, discarded, oldest, returned}) {
    CPPUNIT_ASSERT(future.is_done() && future.is_cancelled() && !future.cancel());
    CPPUNIT_ASSERT_THROW(future.get(), Abandoned);
  }
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_returned_task_runs_its_function_once) {
  occupy(pool);
  const auto future = pool.submit(counting());
  std::vector<Task> returned = pool.shutdown_now();
  returned.at(0)();
  returned.at(0)();
  CPPUNIT_ASSERT(future.get() == 1 && count == 1);
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_future_without_a_task_says_so) {
  const Future<int> none;
  CPPUNIT_ASSERT(!none.valid());
  CPPUNIT_ASSERT_THROW(none.get(), std::logic_error);
  CPPUNIT_ASSERT_THROW(none.cancel(), std::logic_error);
}

template <class T> struct Handle {
  using value_type = T;
  T& operator*() const { return *shared; }
  std::shared_ptr<T> shared;
};
template <class T> struct Box {
  using value_type = T;
  T value;
};
template <class T, class Error> struct Expected {
  using value_type = T;
  using error_type = Error;
  using unexpected_type = Box<Error>;
  Error error;
};
struct Tree : std::map<int, Tree> {};
struct Incomplete;

using Owner = std::unique_ptr<int>;
using Owners = std::vector<Owner>;
template <class... T> constexpr bool all_copyable = (detail::is_copyable<T>() && ...);
template <class... T> constexpr bool none_copyable = (!detail::is_copyable<T>() && ...);
static_assert(all_copyable<Handle<std::mutex>, Handle<Owner>, Handle<Owners>, Handle<Incomplete>,
                           std::vector<Handle<Owner>>, Box<std::string>, Tree, Owners::iterator,
                           std::span<Owner>, Expected<void, std::string>,
                           std::pair<Owner&, std::string>, Owner&>);
static_assert(
    none_copyable<Owner, Owners, std::set<Owner>, std::map<int, Owners>, Box<Owners>,
                  std::queue<Owner>, std::optional<Owners>, std::array<Owners, 1>,
                  Expected<void, Owners>, std::tuple<int, Owners>, std::variant<int, Owners>>);

CPPUNIT_TEST_FIXTURE(FutureTest, a_copyable_result_is_read_twice_whatever_its_value_type) {
  struct Status {
    using value_type [[maybe_unused]] = void;
    std::string error = "none";
  };
  const auto status = pool.submit([] { return Status(); });
  CPPUNIT_ASSERT(status.get().error == "none" && status.get().error == "none");
  const auto handle = pool.submit([] { return Handle<Owner>{std::make_shared<Owner>()}; });
  CPPUNIT_ASSERT(handle.get().shared == handle.get().shared);
}

CPPUNIT_TEST_FIXTURE(FutureTest, cancel_lets_go_of_a_task_that_is_waiting) {
  occupy(pool);
  for (const bool interrupts : {false, true}) {
    const auto future = pool.submit([held = on_destruction(counting())] {});
    future.cancel(interrupts);
    CPPUNIT_ASSERT_EQUAL(1, count.exchange(0));
  }
  CPPUNIT_ASSERT_EQUAL(std::size_t{2}, pool.queue().size());
}

CPPUNIT_TEST_FIXTURE(FutureTest, cancel_lets_go_of_a_task_that_is_running_once_it_returns) {
  const auto future = pool.submit([this, held = on_destruction(counting())] { gate.pass(); });
  gate.await_arrivals(1);
  CPPUNIT_ASSERT(future.cancel() && count == 0);
  gate.open();
  eventually([this] { return count == 1; });
}

CPPUNIT_TEST_FIXTURE(FutureTest, a_hook_can_ask_whether_its_task_is_cancelled) {
  pool = ThreadPoolExecutor({.before_execute = [this](Thread& /*thread*/, const Task& task) {
    log.add(task.is_cancelled() ? "cancelled" : "live");
  }});
  occupy(pool);
  pool.submit(nothing).cancel();
  gate.open();
  pool.close();
  expect_log("live; cancelled");
}

} // namespace
} // namespace ctlpool::test
