#pragma once

#include <memory>
#include <utility>

#include "check/observed_shim.hpp"
#include "check/pool_options.hpp"
#include "ctlpool/executor.hpp"

// A harness gives the driver a shim, and an executor that the monitor watches.
namespace ctlpool::check {

template <engine::ModelShim Base, class Extension, bool HasExtension> struct PoolHarness {
  using Shim = Observed<Base>;
  using Executor = BasicThreadPoolExecutor<Shim>;

  static std::unique_ptr<Executor> make_executor(const scenario::PoolSettings& settings) {
    BasicOptions<Shim> options = options_for<Shim>(settings);
    Witness<Shim>()->queue_made(options.work_queue.get());
    Extension::configure(options);
    observe<HasExtension>(options);
    auto executor = std::make_unique<Executor>(std::move(options));
    watch(Monitor::active().pool(), &executor->pool());
    Witness<Shim>()->count_with(count_in<Shim>, executor.get());
    if constexpr (requires { Extension::attach(executor->pool()); })
      Extension::attach(executor->pool());
    return executor;
  }
};

} // namespace ctlpool::check
