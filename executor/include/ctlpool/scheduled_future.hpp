#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

#include "ctlpool/scheduled_pool.hpp"
#include "ctlpool/submission.hpp"
#include "ctlpool/weak_link.hpp"

namespace ctlpool {

/// The result of a scheduled task. That of a periodic one is done only once the task has thrown or
/// been cancelled. It may outlive its executor.
template <class Shim, class Result> class BasicScheduledFuture : public BasicFuture<Shim, Result> {
public:
  BasicScheduledFuture() = default;
  BasicScheduledFuture(std::shared_ptr<FutureTask<Shim, Result>> shared,
                       const detail::Timer<Shim>& timer)
      : BasicFuture<Shim, Result>(std::move(shared), timer.id), timer_(&timer) {}

  /// The time until the next run, which is negative once that is overdue.
  [[nodiscard]] Duration get_delay() const { return timer().get_delay(); }
  [[nodiscard]] bool is_periodic() const { return timer().is_periodic(); }

private:
  template <class> friend class BasicScheduledThreadPoolExecutor;

  [[nodiscard]] const detail::Timer<Shim>& timer() const {
    if (!this->valid()) throw std::logic_error("ctlpool: the future has no task");
    return *timer_;
  }

  const detail::Timer<Shim>* timer_ = nullptr; // part of what the base shares
};

namespace detail {

template <class Shim> using PoolLink = WeakLink<Shim, BasicScheduledPool<Shim>>;

/// The JDK's ScheduledFutureTask: a function, its timer and its future's state. Each run has a Task
/// of its own, which passes its share of the job on to the next.
template <class Shim, class Result, class F, bool IsPeriodic>
class TimerJob final : public FutureTask<Shim, Result> {
public:
  struct Runner {
    void operator()() {
      if constexpr (IsPeriodic) {
        if (job != nullptr) job->run_periodic(*this);
      } else {
        job->run_once();
      }
    }
    [[nodiscard]] bool future_is_cancelled() const { return job != nullptr && job->is_cancelled(); }
    void release_future() const {
      if (job != nullptr) job->release();
    }
    void set_pool_token(std::stop_token token) const
      requires TakesStopToken<F>
    {
      if (job != nullptr) job->pool_token_ = std::move(token);
    }
    TimerJob* job; // null once it has been passed on
  };

  template <class Function>
  TimerJob(Function&& function, std::shared_ptr<PoolLink<Shim>> pool, Duration delay,
           Repeats repeats, Duration period)
      : FutureTask<Shim, Result>(TakesStopToken<F> ? std::stop_source()
                                                   : std::stop_source(std::nostopstate)),
        timer(delay, repeats, period), pool_(std::move(pool)),
        function_(std::in_place, std::forward<Function>(function)) {}

  static Task task_of(const std::shared_ptr<TimerJob>& job) {
    job->self_ = job;
    return Runner{job.get()};
  }

  bool may_run = true; // only the task's owner touches it
  Timer<Shim> timer;

private:
  using Token = std::conditional_t<TakesStopToken<F>, std::stop_token, std::monostate>;

  auto calling() {
    return [this]() -> Result {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): let_go() comes after the last call
      F& function = *function_;
      if constexpr (TakesStopToken<F>)
        return static_cast<Result>(this->call_with_token(function, pool_token_));
      else return static_cast<Result>(function());
    };
  }

  /// Departure 30: also once its pool has stopped, so that what shutdown_now() returns can be run.
  void run_once() {
    auto call = calling();
    if (may_run) this->run(call);
    else this->abandon();
  }

  void run_periodic(Runner& runner) {
    const std::shared_ptr<TimerJob> self = self_; // the next run may end before this call does
    const auto run_and_queue = [&](BasicScheduledPool<Shim>& pool) {
      if (!pool.can_run_periodic()) return this->abandon();
      auto call = calling();
      if (!this->run_and_reset(call)) return;
      if (pool.origin().is_inherited()) return; // the next run is the parent's
      timer.set_next_run_time();
      pool.re_execute_periodic(Task(std::exchange(runner, {}), timer.id), timer, *this);
    };
    if (!may_run || !pool_->visit(run_and_queue)) this->abandon();
  }

  void release() {
    const std::shared_ptr<TimerJob> self = std::move(self_);
    this->abandon();
  }

  void let_go() noexcept override { function_.reset(); }

  void on_cancel() override {
    pool_->visit([this](BasicScheduledPool<Shim>& pool) { pool.on_cancel(timer); });
  }

  const std::shared_ptr<PoolLink<Shim>> pool_;
  [[no_unique_address]] Token pool_token_; // only the task touches it
  std::shared_ptr<TimerJob> self_;         // until the last task is destroyed
  std::optional<F> function_;              // until let_go()
};

} // namespace detail
} // namespace ctlpool
