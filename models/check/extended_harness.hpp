#pragma once

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

#include "check/further_steps.hpp"
#include "check/pool_harness.hpp"
#include "check/timed_shim.hpp"
#include "ctlpool/block_policy.hpp"
#include "ctlpool/completion_service.hpp"
#include "ctlpool/priority_queue.hpp"
#include "ctlpool/scheduled_executor.hpp"
#include "scenario/interpreter.hpp"

// The harness for scenarios that need a clock, the scheduled executor, one of the pool's
// companions, or a call that few scenarios make.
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

/// Lets [faults] make the hook throw, once it has done its own work.
template <class Shim, class... Arguments>
void add_fault(std::function<void(Arguments...)>& hook, scenario::Hook which) {
  hook = [inner = std::move(hook), which](Arguments... arguments) {
    if (inner) inner(arguments...);
    if (Witness<Shim>()->hook_fails(which)) throw HookFailure();
  };
}

template <class Shim, class Extension>
BasicOptions<Shim> extended_options_for(const scenario::PoolSettings& settings) {
  using scenario::Hook;
  BasicOptions<Shim> options = options_for<Shim>(settings);
  if (settings.queue == scenario::QueueKind::priority)
    options.work_queue = priority_queue<Shim>(settings.capacity ? *settings.capacity : unbounded);
  if (settings.policy == scenario::Policy::block)
    options.rejection_handler = watched_block_policy<Shim>(
        settings.block_timeout ? Duration(*settings.block_timeout * Shim::tick) : forever);
  Witness<Shim>()->queue_made(options.work_queue.get());
  Extension::configure(options);
  add_fault<Shim>(options.before_execute, Hook::before_execute);
  add_fault<Shim>(options.after_execute, Hook::after_execute);
  add_fault<Shim>(options.terminated, Hook::terminated);
  add_fault<Shim>(options.uncaught_exception_handler, Hook::uncaught_exception_handler);
  if (settings.queue != scenario::QueueKind::delay)
    add_fault<Shim>(options.on_shutdown, Hook::on_shutdown);
  observe</*HasHooks=*/true>(options);
  return options;
}

/// To the interpreter an executor. It holds the real one, and a completion service on top.
template <class Shim, class Extension> class ExtendedExecutor {
  using Action = scenario::Action;
  using Real = BasicThreadPoolExecutor<Shim>;
  using Scheduler = BasicScheduledThreadPoolExecutor<Shim>;
  using Service = BasicCompletionService<Shim, const void*>;

public:
  template <class Interpreter> using Steps = FurtherSteps<Shim, ExtendedExecutor, Interpreter>;

  /// The future of any kind of task. Only that of a scheduled one has a timer.
  template <class Result> struct Future {
    template <class Use> auto visit(Use use) const {
      return with_result.valid() ? use(with_result) : use(without_result);
    }
    [[nodiscard]] bool valid() const { return with_result.valid() || without_result.valid(); }
    [[nodiscard]] TaskId task_id() const {
      return visit([](const auto& future) { return future.task_id(); });
    }
    bool cancel(bool may_interrupt) const {
      return visit([&](const auto& future) { return future.cancel(may_interrupt); });
    }
    Result get(Duration time_out) const {
      return with_result.valid() ? with_result.get(time_out) : (without_result.get(time_out), task);
    }

    BasicScheduledFuture<Shim, Result> with_result{};
    BasicScheduledFuture<Shim, void> without_result{};
    Result task{}; // stands for the result of a submitted Task
  };

  explicit ExtendedExecutor(const scenario::PoolSettings& settings) {
    Witness<Shim>()->keep_clock(&clock_);
    BasicOptions<Shim> options = extended_options_for<Shim, Extension>(settings);
    if (settings.queue == scenario::QueueKind::delay) {
      own_scheduler_ = std::make_unique<Scheduler>(scheduled(std::move(options), settings));
      real_ = scheduler_ = own_scheduler_.get();
    } else {
      own_plain_ = std::make_unique<Real>(std::move(options));
      real_ = own_plain_.get();
    }
    if (settings.queue == scenario::QueueKind::array)
      room_left_out_ = settings.capacity.value_or(0) - slots_of_array(settings);
    watch(Monitor::active().pool(), &real_->pool(), scheduler_ ? look_at_scheduler : look_at<Shim>);
    Witness<Shim>()->count_with(count_and_describe, real_);
    if (scheduler_ && settings.max != scenario::max_pool_size)
      scheduler_->set_maximum_pool_size(settings.max);
    service_ = std::make_unique<Service>(*real_);
    if constexpr (requires { Extension::attach(real_->pool()); }) Extension::attach(real_->pool());
  }

  Real& real() { return *real_; }
  /// Null unless the queue is a delay queue.
  Scheduler* scheduler() { return scheduler_; }
  Service& service() { return *service_; }
  [[nodiscard]] std::size_t room_left_out() const { return room_left_out_; }

  void close() {
    if (own_plain_ || own_scheduler_) real_->close();
  }
  /// Tasks may go on using the executor until its destructor has waited for them.
  void destroy() {
    own_plain_.reset();
    own_scheduler_.reset();
  }

  template <class Job> TaskId execute(Job job, const scenario::Step& step) {
    return hand_over(std::move(job), step,
                     [this](auto watched) { return real_->execute(std::move(watched)); });
  }

  /// Gives no id if the pool declines.
  template <class Job> TaskId try_execute(Job job, const scenario::Step& step) {
    return hand_over(std::move(job), step, [this](auto watched) {
      Task task = detail::make_task(std::move(watched));
      const TaskId id = task.identify<Shim>();
      if (real_->call()->try_execute(task)) return id;
      Witness<Shim>()->declined(id, static_cast<bool>(task));
      return TaskId::none;
    });
  }

  template <class Job> Future<const void*> submit(Job job, const scenario::Step& step) {
    Future<const void*> future;
    if (step.action == Action::submit_task) future.task = job.task();
    return hand_over(std::move(job), step, [&](auto watched) {
      submit(std::move(watched), step, future);
      return std::move(future);
    });
  }

private:
  using Interpreter = scenario::Interpreter<Shim, Witness<Shim>, ExtendedExecutor>;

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

  template <class Job, class Call>
  static auto hand_over(Job job, const scenario::Step& step, Call call) {
    HandOver span(job.task());
    if (job.task()->takes_token)
      return span.returns(call(WatchedJob<Shim, Interpreter, true>(std::move(job), step.priority)));
    return span.returns(call(WatchedJob<Shim, Interpreter, false>(std::move(job), step.priority)));
  }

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

  static void look_at_scheduler(void* argument) {
    look_at<Shim>(argument);
    PoolView& view = *static_cast<PoolView*>(argument);
    const auto& pool = static_cast<const BasicScheduledPool<Shim>&>(
        *static_cast<const BasicPool<Shim>*>(view.pool));
    view.continues_periodic = pool.continue_periodic.load();
    view.executes_delayed = pool.execute_delayed.load();
  }

  static void count_and_describe(void* argument) {
    count_in<Shim>(argument);
    Counts& counts = *static_cast<Counts*>(argument);
    if (counts.text != nullptr)
      *counts.text = static_cast<const Real*>(counts.executor)->to_string();
  }

  template <class F> void submit(F job, const scenario::Step& step, Future<const void*>& future) {
    const Duration delay = step.numbers[0] * Shim::tick;
    const Duration period = step.numbers[1] * Shim::tick;
    BasicFuture<Shim, const void*>& without_timer = future.with_result;
    if (step.action == Action::schedule)
      future.with_result = scheduler_->schedule(std::move(job), delay);
    else if (step.action == Action::schedule_at_fixed_rate)
      future.without_result = scheduler_->schedule_at_fixed_rate(std::move(job), delay, period);
    else if (step.action == Action::schedule_with_fixed_delay)
      future.without_result = scheduler_->schedule_with_fixed_delay(std::move(job), delay, period);
    else if (step.action == Action::submit_task)
      submit_task(detail::make_task(std::move(job)), future.without_result);
    else if (step.action == Action::submit_to_service)
      without_timer = service_->submit(std::move(job));
    else if (scheduler_ != nullptr) future.with_result = scheduler_->submit(std::move(job));
    else without_timer = real_->submit(std::move(job));
  }

  void submit_task(Task task, BasicFuture<Shim, void>& future) try {
    future = scheduler_ ? scheduler_->submit(std::move(task)) : real_->submit(std::move(task));
  } catch (const RejectedExecution&) {
    // NOLINTNEXTLINE(bugprone-use-after-move, clang-analyzer-cplusplus.Move): it is to stay
    Witness<Shim>()->declined(TaskId::none, static_cast<bool>(task));
    throw;
  }

  typename Shim::Clockwork clock_;
  std::unique_ptr<Real> own_plain_; // or else the next
  std::unique_ptr<Scheduler> own_scheduler_;
  Real* real_ = nullptr;
  Scheduler* scheduler_ = nullptr;
  std::unique_ptr<Service> service_;
  std::size_t room_left_out_ = 0;
};

template <engine::ModelShim Base, class Extension> struct ExtendedHarness {
  using Shim = Timed<Base>;
  using Executor = ExtendedExecutor<Shim, Extension>;

  static std::unique_ptr<Executor> make_executor(const scenario::PoolSettings& settings) {
    return std::make_unique<Executor>(settings);
  }
};

} // namespace ctlpool::check
