// Debian's Asio, Boost.Lockfree and moodycamel's queue, as they are installed.
#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/spsc_queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <concurrentqueue/blockingconcurrentqueue.h>

#include <atomic>
#include <thread>

#include "cases.h"

template <class Count> void count_twice_on_a_pool() {
  asio::thread_pool pool(2);
  Count count{0};
  for (int task = 0; task < 2; ++task) asio::post(pool, [&] { ++count; });
  pool.join();
  assert(count == 2);
}

CASE(asio_pool_runs_every_task) { // verified
  count_twice_on_a_pool<std::atomic<int>>();
}

CASE(asio_pool_runs_two_at_once) { // no-data-race
  count_twice_on_a_pool<int>();
}

void post_to_a_running_context(bool keeps_it_busy) {
  asio::io_context context;
  auto work = asio::make_work_guard(context);
  if (!keeps_it_busy) work.reset();
  bool has_run = false;
  std::thread runner([&] { context.run(); });
  asio::post(context, [&] { has_run = true; });
  work.reset();
  runner.join();
  assert(has_run);
}

CASE(asio_context_waits_for_its_guard) { // verified
  post_to_a_running_context(true);
}

CASE(asio_context_may_run_out_of_work_first) { // assertions
  post_to_a_running_context(false);
}

template <class Container> void hand_over_two(Container&& container) {
  std::thread producer([&] { container.push(1), container.push(2); });
  int item = 0;
  int sum = container.pop(item) ? item : 0;
  producer.join();
  while (container.pop(item)) sum += item;
  assert(sum == 3);
}

CASE(boost_queue_loses_nothing) { // verified
  hand_over_two(boost::lockfree::queue<int>(2));
}

CASE(boost_stack_loses_nothing) { // verified
  hand_over_two(boost::lockfree::stack<int>(2));
}

CASE(boost_ring_loses_nothing) { // verified
  hand_over_two(boost::lockfree::spsc_queue<int>(2));
}

CASE(boost_ring_takes_one_producer) { // no-data-race
  boost::lockfree::spsc_queue<int> ring(2);
  std::thread other([&] { ring.push(1); });
  ring.push(2);
  other.join();
}

CASE(moodycamel_queue_wakes_its_consumer) { // verified
  moodycamel::BlockingConcurrentQueue<int> queue(4);
  std::thread producer([&] { queue.enqueue(moodycamel::ProducerToken(queue), 1); });
  int item = 0;
  queue.wait_dequeue(item);
  assert(item == 1);
  producer.join();
}
