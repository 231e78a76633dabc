#pragma once

#include <memory>
#include <utility>

#include "check/pool_harness.hpp"
#include "scenario/interpreter.hpp"

// An extension is a user's own queue, handler or hook. Its header defines `struct Extension`, with
//   template <class Shim> static void configure(ctlpool::BasicOptions<Shim>&);
//   template <class Shim> static void attach(ctlpool::BasicPool<Shim>&);  // optional
#ifdef CTLPOOL_EXTENSION
#include CTLPOOL_EXTENSION
inline constexpr bool has_extension = true;
#else
inline constexpr bool has_extension = false;
struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& /*options*/) {}
};
#endif

// Only the models of scenarios that need the larger harness take the time to compile it.
#ifdef CTLPOOL_EXTENDED
#include "check/extended_harness.hpp"
template <class Base> using Harness = ctlpool::check::ExtendedHarness<Base, Extension>;
#else
template <class Base> using Harness = ctlpool::check::PoolHarness<Base, Extension, has_extension>;
#endif

namespace ctlpool::check {

/// The first thread of every run. `argument` is the Scenario.
template <engine::ModelShim Base> void drive(void* argument) {
  using Shim = typename Harness<Base>::Shim;
  using Interpreter = scenario::Interpreter<Shim, Witness<Shim>, typename Harness<Base>::Executor>;
  using Scripts = typename Interpreter::Scripts;
  const auto& scenario = *static_cast<const scenario::Scenario*>(argument);
  Witness<Shim>()->driver_begins(has_extension);
  auto executor = Harness<Base>::make_executor(scenario.pool);

  // The monitor keeps the scripts, so that steps that have been taken drop out of the state.
  {
    [[maybe_unused]] const typename Shim::Collectable collectable;
    auto* const scripts = new Scripts(scenario, *executor);
    Witness<Shim>()->keep(scripts);
  }
  const auto scripts = [] { return static_cast<Scripts*>(Witness<Shim>()->kept()); };

  typename Base::ThreadGroup clients;
  for (const auto& client : scripts()->clients()) {
    auto thread = std::make_unique<typename Shim::Thread>(Task([actor = client.get()]() mutable {
      Interpreter::run_client(*std::exchange(actor, nullptr));
    }));
    if (!clients.start(thread)) throw std::bad_alloc();
  }
  for (;;) {
    Shim::await_rest();
    const Rest rest = Witness<Shim>()->at_rest();
    if (rest == Rest::final) break;
    if (rest == Rest::awaited) scripts()->end_rest();
    else if constexpr (Scripts::is_extended) Shim::end_a_timed_step();
  }
  clients.join_all();
  executor->close();
  Witness<Shim>()->closed();
  executor.reset();
  Witness<Shim>()->destroyed();
  delete scripts();
}

} // namespace ctlpool::check
