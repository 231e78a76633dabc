#pragma once

#include <memory>
#include <utility>

#include "check/observed_shim.hpp"
#include "check/pool_options.hpp"
#include "ctlpool/executor.hpp"

// A harness gives the driver a shim, and an executor that the monitor watches.
namespace ctlpool::check {

template <class Shim> void look_at(void* argument) {
  PoolView& view = *static_cast<PoolView*>(argument);
  const auto& pool = *static_cast<const BasicPool<Shim>*>(view.pool);
  view.core = pool.core_pool_size();
  view.max = pool.maximum_pool_size();
  view.core_may_time_out = pool.allows_core_thread_time_out();
  // A bug may have wrecked the queue. Then its size is absurd, or the engine ends the look early.
  constexpr std::size_t more_than_a_run_can_queue = std::size_t{1} << 20U;
  view.queue_is_corrupt = true;
  if (pool.queue().size() > more_than_a_run_can_queue) return;
  view.queued = pool.queue().ids();
  view.queue_is_corrupt = false;
}

template <engine::ModelShim Base, class Extension> struct PoolHarness {
  using Shim = Observed<Base>;
  using Executor = BasicThreadPoolExecutor<Shim>;

  static std::unique_ptr<Executor> make_executor(const scenario::PoolSettings& settings) {
    BasicOptions<Shim> options = options_for<Shim>(settings);
    Extension::configure(options);
    observe(options);
    auto executor = std::make_unique<Executor>(std::move(options));
    if constexpr (requires { Extension::attach(executor->pool()); })
      Extension::attach(executor->pool());
    Witness<Shim>()->watch_pool(&executor->pool(), look_at<Shim>);
    return executor;
  }
};

} // namespace ctlpool::check
