#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <utility>

#include "ctlpool/block_policy.hpp"
#include "ctlpool/completion_service.hpp"
#include "ctlpool/executor.hpp"
#include "ctlpool/native/shim.hpp"
#include "ctlpool/priority_queue.hpp"
#include "ctlpool/scheduled_executor.hpp"

// The whole library, on the standard library alone. ctlpool.hpp is this with what Linux adds.
namespace ctlpool {

using ThreadPoolExecutor = BasicThreadPoolExecutor<NativeShim>;
using Options = BasicOptions<NativeShim>;
using Pool = BasicPool<NativeShim>;
using Thread = NativeShim::Thread;
using ThreadFactory = Options::ThreadFactory;
using RejectionHandler = Options::RejectionHandler;
template <class Result> using Future = BasicFuture<NativeShim, Result>;
template <class Result> using CompletionService = BasicCompletionService<NativeShim, Result>;

using ScheduledThreadPoolExecutor = BasicScheduledThreadPoolExecutor<NativeShim>;
using ScheduledOptions = BasicScheduledOptions<NativeShim>;
template <class Result> using ScheduledFuture = BasicScheduledFuture<NativeShim, Result>;

/// A factory whose threads are named `prefix`-1, `prefix`-2 and so on.
inline ThreadFactory named_threads(std::string prefix) {
  const auto made = std::make_shared<std::atomic<std::uint64_t>>(0);
  return [prefix = std::move(prefix), made](Task body) {
    return std::make_unique<Thread>(std::move(body), prefix + '-' + std::to_string(++*made));
  };
}

/// Up to `threads` workers, which stay, and a queue without a bound.
inline ThreadPoolExecutor fixed_thread_pool(int threads,
                                            ThreadFactory factory = Options().thread_factory) {
  return ThreadPoolExecutor({.core_pool_size = threads,
                             .maximum_pool_size = threads,
                             .keep_alive_time = std::chrono::seconds(0),
                             .thread_factory = std::move(factory)});
}

/// Starts a worker whenever none is idle, and lets each go after a minute without work.
inline ThreadPoolExecutor cached_thread_pool(ThreadFactory factory = Options().thread_factory) {
  return ThreadPoolExecutor({.core_pool_size = 0,
                             .maximum_pool_size = std::numeric_limits<int>::max(),
                             .keep_alive_time = std::chrono::seconds(60),
                             .work_queue = synchronous_queue(),
                             .thread_factory = std::move(factory)});
}

/// Runs tasks one at a time, in the order in which they came.
/// Departure 23: it is a pool like any other, which can be resized.
inline ThreadPoolExecutor single_thread_executor(ThreadFactory factory = Options().thread_factory) {
  return fixed_thread_pool(1, std::move(factory));
}

} // namespace ctlpool
