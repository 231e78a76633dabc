#pragma once

#include <memory>
#include <utility>

#include "check/observed_shim.hpp"
#include "check/pool_options.hpp"
#include "scenario/interpreter.hpp"

// An extension is a user's own queue, handler or hook. Its header defines `struct Extension`, with
//   template <class Shim> static void configure(ctlpool::BasicOptions<Shim>&);
//   template <class Shim> static void attach(ctlpool::BasicPool<Shim>&);  // optional
#ifdef CTLPOOL_EXTENSION
#include CTLPOOL_EXTENSION
#else
struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& /*options*/) {}
};
#endif

namespace ctlpool::check {

template <class Shim> void look_at(void* argument) {
  PoolView& view = *static_cast<PoolView*>(argument);
  const auto& pool = *static_cast<const BasicPool<Shim>*>(view.pool);
  view.core = pool.core_pool_size();
  view.max = pool.maximum_pool_size();
  view.core_may_time_out = pool.allows_core_thread_time_out();
  // Listing a queue that a bug has wrecked would crash the checker, outside any run.
  constexpr std::size_t more_than_a_run_can_queue = std::size_t{1} << 20U;
  view.queue_is_corrupt = pool.queue().size() > more_than_a_run_can_queue;
  if (!view.queue_is_corrupt) view.queued = pool.queue().ids();
}

template <class Shim, class Extended = Extension>
std::unique_ptr<BasicThreadPoolExecutor<Shim>>
make_executor(const scenario::PoolSettings& settings) {
  BasicOptions<Shim> options = options_for<Shim>(settings);
  Extended::configure(options);
  observe(options);
  auto executor = std::make_unique<BasicThreadPoolExecutor<Shim>>(std::move(options));
  if constexpr (requires { Extended::attach(executor->pool()); })
    Extended::attach(executor->pool());
  Witness<Shim>()->watch_pool(&executor->pool(), look_at<Shim>);
  return executor;
}

/// The first thread of every run. `argument` is the Scenario.
template <engine::ModelShim Base> void drive(void* argument) {
  using Shim = Observed<Base>;
  using Interpreter = scenario::Interpreter<Shim, Witness<Shim>>;
  const auto& scenario = *static_cast<const scenario::Scenario*>(argument);
  auto executor = make_executor<Shim>(scenario.pool);

  // The monitor keeps the interpreter, so that steps that have been taken drop out of the state.
  {
    [[maybe_unused]] const typename Shim::Collectable collectable;
    auto* const interpreter = new Interpreter(scenario, *executor);
    Witness<Shim>()->keep(interpreter);
  }
  const auto interpreter = [] { return static_cast<Interpreter*>(Witness<Shim>()->kept()); };

  typename Base::ThreadGroup clients;
  for (const auto& client : interpreter()->clients()) {
    auto thread = std::make_unique<typename Shim::Thread>(Task([actor = client.get()]() mutable {
      Interpreter::run_client(*std::exchange(actor, nullptr));
    }));
    if (!clients.start(thread)) throw std::bad_alloc();
  }
  Shim::await_rest();
  Witness<Shim>()->at_rest();
  clients.join_all();
  executor->close();
  Witness<Shim>()->closed();
  Witness<Shim>()->watch_pool(nullptr, nullptr);
  executor.reset();
  Witness<Shim>()->destroyed();
  delete interpreter();
}

} // namespace ctlpool::check
