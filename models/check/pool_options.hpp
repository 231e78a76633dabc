#pragma once

#include <algorithm>
#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>

#include "check/observed_shim.hpp"
#include "check/pool/monitored_pool.hpp"
#include "ctlpool/executor.hpp"
#include "scenario/scenario.hpp"

// The options of the pool under test: first as the scenario states them, then with the monitor
// wrapped round the factory, the handler and the hooks.
namespace ctlpool::check {

/// What a hook or a thread factory throws when the scenario has it fail.
struct HookFailure : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the scenario's fault"; }
};

/// No scenario can fill more than it has tasks.
inline std::size_t slots_of_array(const scenario::PoolSettings& settings) {
  return std::min<std::size_t>(settings.capacity.value_or(1), scenario::max_tasks);
}

/// The block policy is for the extended harness to set.
template <class Shim>
typename BasicOptions<Shim>::RejectionHandler handler_of(scenario::Policy policy) {
  if (policy == scenario::Policy::caller_runs) return CallerRunsPolicy();
  if (policy == scenario::Policy::discard) return DiscardPolicy();
  if (policy == scenario::Policy::discard_oldest) return DiscardOldestPolicy();
  return AbortPolicy();
}

template <class Shim> BasicOptions<Shim> options_for(const scenario::PoolSettings& settings) {
  BasicOptions<Shim> options{
      .core_pool_size = settings.core,
      .maximum_pool_size = settings.max,
      .keep_alive_time = settings.keep_alive ? Duration(Shim::short_time()) : forever,
      .work_queue = nullptr,
      .rejection_handler = handler_of<Shim>(settings.policy),
      .allow_core_thread_time_out = settings.core_timeout,
      .uncaught_exception_handler = [](const std::exception_ptr& /*error*/) {},
  };
  const std::size_t capacity = settings.capacity ? *settings.capacity : unbounded;
  switch (settings.queue) {
  case scenario::QueueKind::array:
    options.work_queue = array_queue<Shim>(slots_of_array(settings));
    break;
  case scenario::QueueKind::linked: options.work_queue = linked_queue<Shim>(capacity); break;
  case scenario::QueueKind::synchronous: options.work_queue = synchronous_queue<Shim>(); break;
  case scenario::QueueKind::priority:
  case scenario::QueueKind::delay: break; // for the extended harness
  }
  return options;
}

/// Spans one call of the rejection handler, however that ends.
template <class Shim> class HandlerCall {
public:
  explicit HandlerCall(const Task& task)
      : task_(task), subject_(Witness<Shim>()->handler_begins(task.id())),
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

template <class Shim> auto observed_handler(typename BasicOptions<Shim>::RejectionHandler inner) {
  return [inner = std::move(inner)](Task& task, BasicPool<Shim>& pool) {
    HandlerCall<Shim> call(task);
    inner(task, pool);
    call.returned = true;
  };
}

template <class Shim> auto observed_factory(typename BasicOptions<Shim>::ThreadFactory inner) {
  return [inner = std::move(inner)](Task body) {
    Witness<Shim>()->factory_runs();
    auto thread = inner(monitored_worker<Shim>(Monitor::active().pool(), std::move(body)));
    if (!thread) Witness<Shim>()->factory_gives_null();
    return thread;
  };
}

/// Stands for a hook that is sure to be empty, and spares a model the code that would call it.
struct NoHook {
  explicit operator bool() const { return false; }
  void operator()(auto&&... /*arguments*/) const {}
};

/// Tells the scenario's monitor what the hooks are given. The pool's hears of them first.
template <bool HasHooks, class Shim> void observe_arguments(BasicOptions<Shim>& options) {
  using Thread = typename Shim::Thread;
  const auto take = []([[maybe_unused]] auto& hook) {
    if constexpr (HasHooks) return std::move(hook);
    else return NoHook();
  };
  if (!HasHooks && (options.before_execute || options.after_execute))
    throw std::invalid_argument("a hook must come from an extension, and not from a patch");
  options.before_execute = [inner = take(options.before_execute)](Thread& thread,
                                                                  const Task& task) {
    Witness<Shim>()->worker_has_task(task.id(), &thread == &Thread::current());
    try {
      if (inner) inner(thread, task);
    } catch (...) {
      Witness<Shim>()->task_is_vetoed();
      throw;
    }
  };
  options.after_execute = [inner = take(options.after_execute)](const Task& task,
                                                                const std::exception_ptr& error) {
    Witness<Shim>()->worker_had_task(task.id(), static_cast<bool>(error));
    if (inner) inner(task, error);
  };
  options.uncaught_exception_handler =
      [inner = take(options.uncaught_exception_handler)](const std::exception_ptr& error) {
        Witness<Shim>()->error_reported(static_cast<bool>(error));
        inner(error);
      };
}

/// `HasHooks` is false if neither an extension nor a fault can have set one.
template <bool HasHooks, class Shim> void observe(BasicOptions<Shim>& options) {
  options.thread_factory = observed_factory<Shim>(std::move(options.thread_factory));
  options.rejection_handler = observed_handler<Shim>(std::move(options.rejection_handler));
  observe_arguments<HasHooks>(options);
  monitor_hooks(Monitor::active().pool(), options);
}

template <class Shim> void count_in(void* argument) {
  Counts& counts = *static_cast<Counts*>(argument);
  const auto& executor = *static_cast<const BasicThreadPoolExecutor<Shim>*>(counts.executor);
  const Statistics shown = executor.statistics();
  counts.largest = shown.largest_pool_size;
  counts.completed = static_cast<std::int64_t>(shown.completed_task_count);
  if (counts.text == nullptr) return;
  counts.size = executor.pool_size();
  counts.active = executor.active_count();
  counts.largest = executor.largest_pool_size();
  counts.completed = static_cast<std::int64_t>(executor.completed_task_count());
  counts.queued = static_cast<std::int64_t>(shown.queued_task_count);
  counts.tasks = static_cast<std::int64_t>(executor.task_count());
}

} // namespace ctlpool::check
