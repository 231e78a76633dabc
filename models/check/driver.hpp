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
#else
struct Extension {
  template <class Shim> static void configure(ctlpool::BasicOptions<Shim>& /*options*/) {}
};
#endif

// Only the models of scenarios that need the larger harness take the time to compile it.
#ifdef CTLPOOL_EXTENDED
#include "check/extended_harness.hpp"
template <class Base> using Harness = ctlpool::check::ExtendedHarness<Base, Extension>;
#else
template <class Base> using Harness = ctlpool::check::PoolHarness<Base, Extension>;
#endif

namespace ctlpool::check {

/// The first thread of every run. `argument` is the Scenario.
template <engine::ModelShim Base> void drive(void* argument) {
  using Shim = typename Harness<Base>::Shim;
  using Interpreter = scenario::Interpreter<Shim, Witness<Shim>, typename Harness<Base>::Executor>;
  const auto& scenario = *static_cast<const scenario::Scenario*>(argument);
  Witness<Shim>()->driver_begins();
  auto executor = Harness<Base>::make_executor(scenario.pool);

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
  executor.reset();
  Witness<Shim>()->destroyed();
  delete interpreter();
}

} // namespace ctlpool::check
