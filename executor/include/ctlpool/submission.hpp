#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

#include "ctlpool/future.hpp"
#include "ctlpool/pool.hpp"

namespace ctlpool {

template <class F>
concept TakesStopToken = std::invocable<std::decay_t<F>&, std::stop_token>;

/// What a pool can run: a callable that takes nothing, or a stop token.
template <class F>
concept Callable = TakesStopToken<F> || std::invocable<std::decay_t<F>&>;

namespace detail {

template <class F>
using Returned = typename std::conditional_t<TakesStopToken<F>,
                                             std::invoke_result<std::decay_t<F>&, std::stop_token>,
                                             std::invoke_result<std::decay_t<F>&>>::type;

} // namespace detail

/// The result of F's future. An rvalue reference would dangle, so it becomes a value.
template <Callable F>
using ResultOf = std::conditional_t<std::is_lvalue_reference_v<detail::Returned<F>>,
                                    detail::Returned<F>, std::remove_cvref_t<detail::Returned<F>>>;

namespace detail {

template <class Shim, class F> Task make_task(BasicPool<Shim>& pool, F&& function) {
  if constexpr (TakesStopToken<F>) {
    require_callable<std::decay_t<F>>(function);
    return [token = pool.stop_token(), function = std::forward<F>(function)]() mutable {
      static_cast<void>(function(std::stop_token(token)));
    };
  } else {
    return Task(std::forward<F>(function));
  }
}

/// A submitted function and its future's state, in one allocation that the task and the futures
/// share. Whatever becomes of the task, the future completes, and then the witness is destroyed.
template <class Shim, class Result, class F, class Witness> class FutureJob {
public:
  /// The task's share. It is a plain pointer so that a Task can hold it inline.
  struct Runner {
    void operator()() const { job->run(); }
    [[nodiscard]] bool future_is_cancelled() const { return job->future.is_cancelled(); }
    void release_future() const { job->release(); }
    FutureJob* job;
  };

  FutureJob(F&& function, std::stop_source stop, Witness witness)
      : future(std::move(stop)), work_(std::in_place, std::move(witness), std::move(function)) {}

  static Task task_of(const std::shared_ptr<FutureJob>& job) {
    job->self_ = job;
    return Runner{job.get()};
  }

  FutureTask<Shim, Result> future;

private:
  struct Work {
    Work(Witness&& witness, F&& function)
        : witness(std::move(witness)), function(std::move(function)) {}
    [[no_unique_address]] Witness witness;
    F function;
  };

  void run() {
    if (work_) future.run(work_->function);
    work_.reset();
  }

  void release() {
    const std::shared_ptr<FutureJob> self = std::move(self_);
    // Departure 2: in Java, whoever waits for a task that was dropped waits forever.
    if (work_) future.abandon();
    work_.reset();
  }

  std::shared_ptr<FutureJob> self_; // until the task is destroyed
  std::optional<Work> work_;        // only the task touches it
};

/// A task that no pool has been given yet, and its future: the JDK's newTaskFor.
template <class Shim, class Result> struct Submission {
  template <class F, class Witness> Submission(F function, std::stop_source stop, Witness witness) {
    using Job = FutureJob<Shim, Result, F, Witness>;
    auto job = std::make_shared<Job>(std::move(function), std::move(stop), std::move(witness));
    task = Job::task_of(job);
    FutureTask<Shim, Result>* const shared = &job->future;
    future = {{std::move(job), shared}, task.template identify<Shim>()};
  }

  Task task;
  BasicFuture<Shim, Result> future;
};

template <class Shim, class F, class Witness = std::monostate>
Submission<Shim, ResultOf<F>> make_submission(BasicPool<Shim>& pool, F&& function,
                                              Witness witness = {}) {
  require_callable<std::decay_t<F>>(function);
  if constexpr (TakesStopToken<F>) {
    std::stop_source stop;
    auto linked = [stop, pool_token = pool.stop_token(),
                   function = std::forward<F>(function)]() mutable -> ResultOf<F> {
      const std::stop_callback relay(pool_token, [&stop] { stop.request_stop(); });
      return function(stop.get_token());
    };
    return {std::move(linked), std::move(stop), std::move(witness)};
  } else {
    return {std::forward<F>(function), std::stop_source(std::nostopstate), std::move(witness)};
  }
}

} // namespace detail
} // namespace ctlpool
