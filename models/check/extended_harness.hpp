#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "check/pool_harness.hpp"
#include "check/timed_shim.hpp"
#include "ctlpool/block_policy.hpp"
#include "ctlpool/completion_service.hpp"
#include "ctlpool/priority_queue.hpp"
#include "ctlpool/scheduled_executor.hpp"
#include "scenario/interpreter.hpp"

// The harness for scenarios that use the scheduled executor or one of the pool's companions.
namespace ctlpool::check {

/// The block policy, with the monitor told when it begins and why it gives up.
template <class Shim> auto watched_block_policy(Duration timeout) {
  return [policy = BlockPolicy(timeout)](Task& task, BasicPool<Shim>& pool) {
    Witness<Shim>()->block_begins();
    try {
      policy(task, pool);
    } catch (const RejectedExecution&) {
      Witness<Shim>()->block_gives_up();
      throw;
    } catch (const Interrupted&) { // to a script, a rejection like any other
      Witness<Shim>()->interrupt_seen();
      throw RejectedExecution();
    }
  };
}

template <class Shim, class Extension>
BasicOptions<Shim> extended_options_for(const scenario::PoolSettings& settings) {
  BasicOptions<Shim> options = options_for<Shim>(settings);
  if (settings.queue == scenario::QueueKind::priority)
    options.work_queue = priority_queue<Shim>(settings.capacity ? *settings.capacity : unbounded);
  if (settings.policy == scenario::Policy::block)
    options.rejection_handler = watched_block_policy<Shim>(
        settings.block_timeout ? Duration(*settings.block_timeout * Shim::tick) : forever);
  Witness<Shim>()->queue_made(options.work_queue.get());
  Extension::configure(options);
  listen_to<Shim>(Monitor::active().pool(), options.before_execute,
                  [](typename Shim::Thread& /*thread*/, const Task& task) {
                    Witness<Shim>()->worker_has_task(task.id());
                  });
  observe(options);
  return options;
}

/// To the interpreter an executor. It holds the real one, and a completion service on top.
template <class Shim, class Extension> class ExtendedExecutor {
  using Action = scenario::Action;
  using Scheduler = BasicScheduledThreadPoolExecutor<Shim>;

public:
  /// The future of a task that has a result, or of a periodic one.
  template <class Result> struct Future {
    [[nodiscard]] bool valid() const { return once.valid() || periodic.valid(); }
    [[nodiscard]] TaskId task_id() const {
      return once.valid() ? once.task_id() : periodic.task_id();
    }
    bool cancel(bool may_interrupt) const {
      return once.valid() ? once.cancel(may_interrupt) : periodic.cancel(may_interrupt);
    }
    Result get() const { return once.valid() ? once.get() : (periodic.get(), Result()); }

    BasicFuture<Shim, Result> once{};
    BasicFuture<Shim, void> periodic{};
  };

  explicit ExtendedExecutor(const scenario::PoolSettings& settings) {
    Witness<Shim>()->keep_clock(&clock_);
    BasicOptions<Shim> options = extended_options_for<Shim, Extension>(settings);
    if (settings.queue == scenario::QueueKind::delay) {
      scheduler_ = std::make_unique<Scheduler>(scheduled(std::move(options), settings));
    } else {
      plain_ = std::make_unique<BasicThreadPoolExecutor<Shim>>(std::move(options));
    }
    watch(Monitor::active().pool(), &pool(), scheduler_ ? look_at_scheduler : look_at_room);
    if (scheduler_ && settings.max != scenario::max_pool_size)
      scheduler_->set_maximum_pool_size(settings.max);
    service_ = std::make_unique<BasicCompletionService<Shim, int>>(executor());
    if constexpr (requires { Extension::attach(pool()); }) Extension::attach(pool());
  }

  BasicPool<Shim>& pool() { return executor().pool(); }
  void close() { executor().close(); }

  template <class Job> TaskId execute(Job job, const void* task, const scenario::Step& step) {
    HandOver hand_over(task);
    return hand_over.returns(executor().execute(Watched<Job>(std::move(job), task, step.priority)));
  }

  template <class Job> Future<int> submit(Job job, const void* task, const scenario::Step& step) {
    HandOver hand_over(task);
    return hand_over.returns(submit(Watched<Job>(std::move(job), task, step.priority), step));
  }

  void perform(const scenario::Step& step) {
    const bool on = step.argument != 0;
    if (step.action == Action::continue_periodic)
      return scheduler_->set_continue_existing_periodic_tasks_after_shutdown_policy(on);
    if (step.action == Action::execute_delayed)
      return scheduler_->set_execute_existing_delayed_tasks_after_shutdown_policy(on);
    if (step.action == Action::remove_on_cancel) return scheduler_->set_remove_on_cancel_policy(on);
    const scenario::Doing<Witness<Shim>> doing(scenario::Activity::taking_completed);
    const BasicFuture<Shim, int> future = service_->take();
    Witness<Shim>()->took_completed(future.task_id());
  }

private:
  /// Spans one call that hands a task over, however that ends.
  class HandOver {
  public:
    explicit HandOver(const void* task) : task_(task) { Witness<Shim>()->hand_over_begins(task); }
    HandOver(const HandOver&) = delete;
    HandOver& operator=(const HandOver&) = delete;
    ~HandOver() { Witness<Shim>()->hand_over_ends(task_, has_returned_); }

    template <class Value> Value returns(Value value) {
      has_returned_ = true;
      return value;
    }

  private:
    const void* task_;
    bool has_returned_ = false;
  };

  /// The interpreter's callable, with the further properties round it.
  template <class Job> class Watched {
  public:
    Watched(Job job, const void* task, int priority)
        : job_(std::move(job)), task_(task), priority_(priority) {}
    Watched(Watched&& other) noexcept
        : job_(std::move(other.job_)), task_(std::exchange(other.task_, nullptr)),
          priority_(other.priority_) {}
    Watched& operator=(Watched&&) = delete;
    ~Watched() {
      if (task_ != nullptr) Witness<Shim>()->drop_begins(task_);
    }

    int operator()() const {
      Witness<Shim>()->run_begins(task_);
      return job_();
    }
    [[nodiscard]] int task_priority() const { return priority_; }

  private:
    Job job_;
    const void* task_;
    int priority_;
  };

  static BasicScheduledOptions<Shim> scheduled(BasicOptions<Shim> options,
                                               const scenario::PoolSettings& settings) {
    if (options.work_queue || options.on_shutdown)
      throw std::invalid_argument("the scheduled executor has its own queue and on_shutdown");
    return {.core_pool_size = options.core_pool_size,
            .keep_alive_time = options.keep_alive_time,
            .thread_factory = std::move(options.thread_factory),
            .rejection_handler = std::move(options.rejection_handler),
            .allow_core_thread_time_out = options.allow_core_thread_time_out,
            .before_execute = std::move(options.before_execute),
            .after_execute = std::move(options.after_execute),
            .terminated = std::move(options.terminated),
            .uncaught_exception_handler = std::move(options.uncaught_exception_handler),
            .continue_existing_periodic_tasks_after_shutdown_policy = settings.continue_periodic,
            .execute_existing_delayed_tasks_after_shutdown_policy = settings.execute_delayed,
            .remove_on_cancel_policy = settings.remove_on_cancel};
  }

  static void look_at_room(void* argument) {
    look_at<Shim>(argument);
    PoolView& view = *static_cast<PoolView*>(argument);
    const auto& pool = *static_cast<const BasicPool<Shim>*>(view.pool);
    view.queue_has_room = pool.queue().remaining_capacity() > 0;
  }

  static void look_at_scheduler(void* argument) {
    look_at<Shim>(argument);
    PoolView& view = *static_cast<PoolView*>(argument);
    const auto& pool = static_cast<const BasicScheduledPool<Shim>&>(
        *static_cast<const BasicPool<Shim>*>(view.pool));
    view.continues_periodic = pool.continue_periodic.load();
    view.executes_delayed = pool.execute_delayed.load();
  }

  BasicThreadPoolExecutor<Shim>& executor() { return scheduler_ ? *scheduler_ : *plain_; }

  template <class F> Future<int> submit(F job, const scenario::Step& step) {
    const Duration delay = step.numbers[0] * Shim::tick;
    const Duration period = step.numbers[1] * Shim::tick;
    switch (step.action) {
    case Action::schedule: return {.once = scheduler_->schedule(std::move(job), delay)};
    case Action::schedule_at_fixed_rate:
      return {.periodic = scheduler_->schedule_at_fixed_rate(std::move(job), delay, period)};
    case Action::schedule_with_fixed_delay:
      return {.periodic = scheduler_->schedule_with_fixed_delay(std::move(job), delay, period)};
    case Action::submit_to_service: return {.once = service_->submit(std::move(job))};
    default:
      if (scheduler_) return {.once = scheduler_->submit(std::move(job))};
      return {.once = plain_->submit(std::move(job))};
    }
  }

  typename Shim::Order clock_{0};
  std::unique_ptr<BasicThreadPoolExecutor<Shim>> plain_; // or else the next
  std::unique_ptr<Scheduler> scheduler_;
  std::unique_ptr<BasicCompletionService<Shim, int>> service_;
};

template <engine::ModelShim Base, class Extension> struct ExtendedHarness {
  using Shim = Timed<Base>;
  using Executor = ExtendedExecutor<Shim, Extension>;

  static std::unique_ptr<Executor> make_executor(const scenario::PoolSettings& settings) {
    return std::make_unique<Executor>(settings);
  }
};

} // namespace ctlpool::check
