#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "check/observed_shim.hpp"
#include "check/pool/monitored_pool.hpp"
#include "ctlpool/pool.hpp"
#include "scenario/scenario.hpp"

// The options of the pool under test: first as the scenario states them, then with the monitor
// wrapped round the factory, the handler and the hooks.
namespace ctlpool::check {

template <class Shim> BasicOptions<Shim> options_for(const scenario::PoolSettings& settings) {
  BasicOptions<Shim> options{
      .core_pool_size = settings.core,
      .maximum_pool_size = settings.max,
      .keep_alive_time = settings.keep_alive ? Duration(Shim::short_time()) : forever,
      .work_queue = nullptr,
      .allow_core_thread_time_out = settings.core_timeout,
      .uncaught_exception_handler = [](const std::exception_ptr& /*error*/) {},
  };
  const std::size_t capacity = settings.capacity ? *settings.capacity : unbounded;
  switch (settings.queue) {
  case scenario::QueueKind::array:
    // No scenario can fill more slots than it has tasks.
    options.work_queue = array_queue<Shim>(std::min(capacity, scenario::max_tasks));
    break;
  case scenario::QueueKind::linked: options.work_queue = linked_queue<Shim>(capacity); break;
  case scenario::QueueKind::synchronous: options.work_queue = synchronous_queue<Shim>(); break;
  case scenario::QueueKind::priority:
  case scenario::QueueKind::delay: break; // for the extended harness
  }
  switch (settings.policy) {
  case scenario::Policy::abort: options.rejection_handler = AbortPolicy(); break;
  case scenario::Policy::caller_runs: options.rejection_handler = CallerRunsPolicy(); break;
  case scenario::Policy::discard: options.rejection_handler = DiscardPolicy(); break;
  case scenario::Policy::discard_oldest: options.rejection_handler = DiscardOldestPolicy(); break;
  case scenario::Policy::block: break; // the same
  }
  return options;
}

/// Spans one call of the rejection handler, however that ends.
template <class Shim> class HandlerCall {
public:
  explicit HandlerCall(const Task& task)
      : task_(task), subject_(Witness<Shim>()->handler_begins()),
        outer_(Witness<Shim>()->enter(scenario::Activity::rejecting, nullptr)) {}
  HandlerCall(const HandlerCall&) = delete;
  HandlerCall& operator=(const HandlerCall&) = delete;
  ~HandlerCall() {
    const Witness<Shim> witness;
    witness->enter(outer_, nullptr);
    witness->handler_ends(subject_, !returned, !task_);
  }

  bool returned = false;

private:
  const Task& task_;
  const void* subject_;
  scenario::Activity outer_;
};

template <class Shim> void observe(BasicOptions<Shim>& options) {
  options.thread_factory = [inner = std::move(options.thread_factory)](Task body) {
    return inner(monitored_worker<Shim>(Monitor::active().pool(), std::move(body)));
  };
  options.rejection_handler =
      [inner = std::move(options.rejection_handler)](Task& task, BasicPool<Shim>& pool) {
        HandlerCall<Shim> call(task);
        inner(task, pool);
        call.returned = true;
      };
  monitor_hooks(Monitor::active().pool(), options);
}

} // namespace ctlpool::check
