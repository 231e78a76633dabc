#include "workloads.hpp"

#include <ctime>
#include <future>
#include <stdexcept>

#include "ctlpool/ctlpool.hpp"

namespace ctlpool::bench {
namespace {

constexpr int array_capacity = 1024;
constexpr int burst_size = 50;
constexpr int batch_size = 1000;
constexpr int removal_queue_length = 100'000;
constexpr long removal_stride = 7919; // a prime, so that the removals scatter and never repeat

ThreadPoolExecutor fixed(Load load) { return fixed_thread_pool(load.workers); }

ThreadPoolExecutor with_queue(Load load) {
  if (load.queue == Queue::linked) return fixed(load);
  if (load.queue == Queue::synchronous) return cached_thread_pool();
  return ThreadPoolExecutor(
      {.core_pool_size = load.workers, .work_queue = array_queue(2 * most_waiting)});
}

void offer_until_taken(Task& task, Pool& pool) {
  while (!pool.queue().offer(task)) std::this_thread::yield();
}

double stream_through_bounded(std::unique_ptr<WorkQueue> queue, Load load) {
  ThreadPoolExecutor pool({.core_pool_size = load.workers,
                           .work_queue = std::move(queue),
                           .rejection_handler = offer_until_taken});
  return stream_through<EmptyTask>(pool, load);
}

/// A pool whose only worker is busy, so that its queue stays as it is.
struct StalledPool {
  StalledPool() {
    pool.execute([released = release.get_future()] { released.wait(); });
  }

  ThreadPoolExecutor pool = fixed_thread_pool(1);
  std::promise<void> release;
};

void require(bool condition) {
  if (!condition) throw std::logic_error("a workload did not do its work");
}

} // namespace

const Peer ours = peer_of<with_queue>;

double array_queue_tasks(Load load) {
  return stream_through_bounded(array_queue(array_capacity), load);
}

double synchronous_queue_tasks(Load load) {
  return stream_through_bounded(synchronous_queue(), load);
}

double cached_bursts(Load load) {
  auto pool = cached_thread_pool();
  return seconds_of([&] {
    std::vector<Future<void>> burst(burst_size);
    for (int sent = 0; sent < load.operations; sent += burst_size) {
      for (Future<void>& future : burst) future = pool.submit(EmptyTask());
      for (const Future<void>& future : burst) future.get();
    }
  });
}

double invoke_all_tasks(Load load) {
  auto pool = fixed(load);
  const std::vector batch(batch_size, [] { return 1; });
  return seconds_of([&] {
    for (int sent = 0; sent < load.operations; sent += batch_size)
      require(pool.invoke_all(batch).back().get() == 1);
  });
}

double removals(Load load) {
  StalledPool stalled;
  std::vector<TaskId> ids(removal_queue_length);
  for (TaskId& id : ids) id = stalled.pool.execute(EmptyTask());
  return seconds_of([&] {
    for (long removal = 0; removal < load.operations; ++removal)
      require(stalled.pool.remove(ids[removal * removal_stride % removal_queue_length]));
  });
}

double purge(Load load) {
  StalledPool stalled;
  for (int sent = 0; sent < load.operations; ++sent) {
    const Future<void> future = stalled.pool.submit(EmptyTask());
    if (sent % 2 == 0) future.cancel();
  }
  const double seconds = seconds_of([&] { stalled.pool.purge(); });
  require(std::cmp_equal(stalled.pool.queue().size(), load.operations / 2));
  return seconds;
}

double start_and_close(Load load) {
  return seconds_of([&] {
    for (int made = 0; made < load.operations; ++made)
      require(fixed(load).prestart_all_core_threads() == load.workers);
  });
}

double idle_processor_seconds(std::chrono::milliseconds time) {
  auto pool = fixed_thread_pool(8);
  pool.invoke_all(std::vector<EmptyTask>(batch_size));
  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(time);
  return static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC;
}

} // namespace ctlpool::bench
