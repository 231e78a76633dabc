#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <utility>

#include "ctlpool/scheduled_executor.hpp"
#include "scenario/step.hpp"

// The step `misuse`: calls that the library must refuse.
namespace ctlpool::check {

template <class Shim> BasicOptions<Shim> options_with(scenario::Misuse misuse) {
  using enum scenario::Misuse;
  BasicOptions<Shim> options;
  switch (misuse) {
  case negative_core: options.core_pool_size = -1; break;
  case zero_max: options.core_pool_size = options.maximum_pool_size = 0; break;
  case core_above_max: options.core_pool_size = options.maximum_pool_size + 1; break;
  case negative_keep_alive: options.keep_alive_time = std::chrono::nanoseconds(-1); break;
  case zero_keep_alive:
    options.keep_alive_time = std::chrono::nanoseconds(0);
    options.allow_core_thread_time_out = true;
    break;
  case no_queue: options.work_queue = nullptr; break;
  case no_factory: options.thread_factory = nullptr; break;
  case no_policy: options.rejection_handler = nullptr; break;
  case no_uncaught_handler: options.uncaught_exception_handler = nullptr; break;
  case zero_capacity: options.work_queue = linked_queue<Shim>(0); break;
  case negative_capacity: options.work_queue = linked_queue<Shim>(unbounded - 1); break;
  case unbounded_array: options.work_queue = array_queue<Shim>(unbounded); break;
  default: break;
  }
  return options;
}

/// Whether it is refused with the exception that the manual names. `scheduler` may be null.
template <class Shim>
bool is_refused(scenario::Misuse misuse, BasicThreadPoolExecutor<Shim>& executor,
                BasicScheduledThreadPoolExecutor<Shim>* scheduler, auto periodic_task) {
  using enum scenario::Misuse;
  using Executor = BasicThreadPoolExecutor<Shim>;
  constexpr std::chrono::nanoseconds zero{0};
  const bool is_an_argument = misuse != empty_future && misuse != moved_from;
  try {
    if (misuse == empty_task) {
      executor.execute(Task());
    } else if (misuse == empty_future) {
      BasicFuture<Shim, void>().wait();
    } else if (misuse == zero_period) {
      scheduler->schedule_at_fixed_rate(std::move(periodic_task), zero, zero);
    } else {
      Executor made(options_with<Shim>(misuse));
      if (misuse != moved_from) return false;
      const Executor taker(std::move(made));
      made.shutdown(); // NOLINT(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
    }
  } catch (const std::invalid_argument&) {
    return is_an_argument;
  } catch (const std::logic_error&) {
    return !is_an_argument;
  }
  return false;
}

} // namespace ctlpool::check
