// A million timers. PoolBench.java holds the twins of these workloads.

#include <malloc.h>

#include <climits>
#include <cstdint>
#include <stdexcept>
#include <utility>
#include <vector>

#include "ctlpool/ctlpool.hpp"
#include "workloads.hpp"

namespace ctlpool::bench {
namespace {

/// Each number below `count` once, in an order that is no help to a heap or a cache.
std::int64_t scattered(int index, int count) {
  constexpr std::int64_t prime = 2'654'435'761;
  return index * prime % count;
}

} // namespace

double cancelled_timers(Load load) {
  ScheduledThreadPoolExecutor pool(
      {.core_pool_size = load.workers, .remove_on_cancel_policy = true});
  std::vector<Future<void>> timers(load.operations);
  const double seconds = seconds_of([&] {
    for (int index = 0; index < load.operations; ++index) {
      const std::chrono::milliseconds spread(scattered(index, load.operations));
      timers[index] = pool.schedule(EmptyTask(), std::chrono::hours(1) + spread);
    }
    for (Future<void>& timer : timers) std::exchange(timer, {}).cancel();
  });
  if (!pool.queue().empty()) throw std::logic_error("a cancelled timer is still queued");
  return seconds;
}

/// The JDK's heap is in memory from the start. This lets glibc keep its own from run to run too.
double cancelled_timers_in_a_warm_heap(Load load) {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
  return cancelled_timers(load);
}

double expired_timers(Load load) {
  ScheduledThreadPoolExecutor pool(load.workers);
  return seconds_of([&] {
    for (int index = 0; index < load.operations; ++index)
      pool.schedule(EmptyTask(), std::chrono::nanoseconds(50 * scattered(index, load.operations)));
    pool.close();
  });
}

} // namespace ctlpool::bench
