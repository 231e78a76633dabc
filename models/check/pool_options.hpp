#pragma once

#include <exception>
#include <memory>
#include <utility>

#include "check/observed_shim.hpp"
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

/// Makes `hook` call `listen` first.
template <class Shim, class Hook, class Listen> void listen_to(Hook& hook, Listen listen) {
  if (!hook) {
    hook = listen;
    return;
  }
  hook = [listen, inner = std::move(hook)](auto&&... arguments) {
    listen(arguments...);
    try {
      inner(arguments...);
    } catch (...) {
      Witness<Shim>()->hook_throws();
      throw;
    }
  };
}

/// The JDK's workers end interrupted on nearly every shutdown, which would hide all else that a
/// search can find in its algorithm. So its variants say that they do, and only the race
/// interrupt-outlives-worker holds that against them.
template <class Shim> void check_no_interrupt_is_left() {
  if constexpr (!requires { BasicPool<Shim>::leaves_interrupts_set; })
    Witness<Shim>()->runs_outside_tasks(Shim::peek_interrupted());
}

template <class Shim> void observe(BasicOptions<Shim>& options) {
  options.thread_factory = [inner = std::move(options.thread_factory)](Task body) {
    return inner([body = std::move(body)]() mutable {
      Witness<Shim>()->worker_begins();
      body();
      check_no_interrupt_is_left<Shim>();
      Witness<Shim>()->worker_ends();
    });
  };
  options.rejection_handler =
      [inner = std::move(options.rejection_handler)](Task& task, BasicPool<Shim>& pool) {
        HandlerCall<Shim> call(task);
        inner(task, pool);
        call.returned = true;
      };
  listen_to<Shim>(options.before_execute,
                  [](typename Shim::Thread& /*thread*/, const Task& /*task*/) {
                    Witness<Shim>()->before_execute_runs();
                  });
  listen_to<Shim>(options.after_execute, [](const Task& /*task*/, const std::exception_ptr& error) {
    Witness<Shim>()->after_execute_runs(static_cast<bool>(error));
  });
  listen_to<Shim>(options.terminated, [] {
    Witness<Shim>()->terminated_hook_runs();
    check_no_interrupt_is_left<Shim>();
  });
}

} // namespace ctlpool::check
