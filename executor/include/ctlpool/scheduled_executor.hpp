#pragma once

#include <chrono>
#include <concepts>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "ctlpool/executor.hpp"
#include "ctlpool/scheduled_future.hpp"

namespace ctlpool {

/// A pool that runs tasks after a delay, or again and again. What it inherits takes a task as one
/// that is due at once. Departure 32: so what the task of execute() throws is reported.
template <class Shim>
class BasicScheduledThreadPoolExecutor : public BasicThreadPoolExecutor<Shim> {
  using Base = BasicThreadPoolExecutor<Shim>;
  using ScheduledPool = BasicScheduledPool<Shim>;
  using Link = detail::PoolLink<Shim>;
  using Repeats = detail::Repeats;

public:
  using Options = BasicScheduledOptions<Shim>;
  template <class Result> using ScheduledFuture = BasicScheduledFuture<Shim, Result>;

  explicit BasicScheduledThreadPoolExecutor(Options options)
      : BasicScheduledThreadPoolExecutor(std::make_shared<Owner>(std::move(options))) {}
  template <std::integral Size>
  explicit BasicScheduledThreadPoolExecutor(Size core_pool_size)
      : BasicScheduledThreadPoolExecutor(
            Options{.core_pool_size = static_cast<int>(core_pool_size)}) {}

  // ---- Scheduling. A stop token is stopped by shutdown_now() and by the future's cancel(true).

  template <Callable F>
  [[gnu::visibility("hidden")]] ScheduledFuture<ResultOf<F>> schedule(F&& function,
                                                                      Duration delay) {
    return start<ResultOf<F>, Repeats::never>(std::forward<F>(function), delay, no_time);
  }

  /// Run n is due at `initial_delay` + n * `period`. After a late one, the next follows at once.
  template <Callable F>
  [[gnu::visibility("hidden")]] ScheduledFuture<void>
  schedule_at_fixed_rate(F&& function, Duration initial_delay, Duration period) {
    return start<void, Repeats::at_fixed_rate>(std::forward<F>(function), initial_delay, period);
  }

  /// Each run after the first is due `delay` after the end of the one before.
  template <Callable F>
  [[gnu::visibility("hidden")]] ScheduledFuture<void>
  schedule_with_fixed_delay(F&& function, Duration initial_delay, Duration delay) {
    return start<void, Repeats::with_fixed_delay>(std::forward<F>(function), initial_delay, delay);
  }

  template <Callable F>
  [[gnu::visibility("hidden")]] ScheduledFuture<ResultOf<F>> submit(F&& function) {
    return schedule(std::forward<F>(function), no_time);
  }

  /// As in any pool, a Task stays with the caller if this throws.
  [[gnu::visibility("hidden")]] BasicFuture<Shim, void> submit(Task&& task) {
    return Base::submit(std::move(task));
  }

  using Base::remove;
  /// In O(log n), where the removal of an id looks through the queue.
  template <class Result> bool remove(const ScheduledFuture<Result>& future) {
    const detail::Timer<Shim>& timer = future.timer();
    return static_cast<ScheduledPool&>(*this->call()).remove_timer(timer);
  }

  // ---- Policies

  [[nodiscard]] bool continue_existing_periodic_tasks_after_shutdown_policy() const {
    return scheduled_pool().continue_periodic.load();
  }
  void set_continue_existing_periodic_tasks_after_shutdown_policy(bool value) {
    set_shutdown_policy(scheduled_pool().continue_periodic, value);
  }

  [[nodiscard]] bool execute_existing_delayed_tasks_after_shutdown_policy() const {
    return scheduled_pool().execute_delayed.load();
  }
  void set_execute_existing_delayed_tasks_after_shutdown_policy(bool value) {
    set_shutdown_policy(scheduled_pool().execute_delayed, value);
  }

  [[nodiscard]] bool remove_on_cancel_policy() const {
    return scheduled_pool().remove_on_cancel.load();
  }
  void set_remove_on_cancel_policy(bool value) { scheduled_pool().remove_on_cancel.store(value); }

private:
  static constexpr std::chrono::nanoseconds no_time{0};

  /// The base holds the pool through this, so the link is cut only once the pool has been closed.
  /// Until then a cancel can end the wait for a timer.
  struct Owner {
    explicit Owner(Options options) : pool(std::make_shared<ScheduledPool>(std::move(options))) {}
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() { link->cut(); }

    const std::shared_ptr<ScheduledPool> pool;
    const std::shared_ptr<Link> link = std::make_shared<Link>(pool);
  };

  template <std::same_as<Owner> OwnOwner>
  explicit BasicScheduledThreadPoolExecutor(const std::shared_ptr<OwnOwner>& owner)
      : Base(std::shared_ptr<ScheduledPool>(owner, owner->pool.get())), link_(owner->link) {}

  [[nodiscard]] ScheduledPool& scheduled_pool() const {
    return static_cast<ScheduledPool&>(this->pool());
  }

  void set_shutdown_policy(typename Shim::template Atomic<bool>& policy, bool value) {
    const auto call = this->call();
    policy.store(value);
    if (!value) static_cast<ScheduledPool&>(*call).apply_stricter_policy();
  }

  template <class Result, Repeats How, class F>
  [[gnu::visibility("hidden")]] ScheduledFuture<Result> start(F&& function, Duration delay,
                                                              Duration period) {
    constexpr bool is_periodic = How != Repeats::never;
    using Job = detail::TimerJob<Shim, Result, std::decay_t<F>, is_periodic>;
    detail::require_callable<std::decay_t<F>>(function);
    if (is_periodic && period <= no_time)
      throw std::invalid_argument("ctlpool: a period must be above zero");
    const auto call = this->call();
    auto& pool = static_cast<ScheduledPool&>(*call);
    if constexpr (std::same_as<F, Task>) pool.admit(function); // it may take a token itself
    auto job = pool.slabs.template make_shared<Job>(link_, std::forward<F>(function), link_, delay,
                                                    How, period);
    detail::Timer<Shim>& timer = job->timer;
    Task task = Job::task_of(job);
    timer.id = pool.admit(task);
    if (!pool.try_delayed_execute(task, timer)) {
      // A handler that runs the task, or hands it to a pool, knows nothing of its time.
      job->may_run = !is_periodic && delay <= no_time;
      pool.reject(task);
    }
    return {std::move(job), timer};
  }

  std::shared_ptr<Link> link_; // for the tasks and futures, which may outlive us
};

} // namespace ctlpool
