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

/// An executed function that takes a stop token. It gets that of the last pool to be given it.
template <class F> struct WithPoolToken {
  void operator()() { static_cast<void>(function(std::stop_token(token))); }
  void set_pool_token(std::stop_token next) { token = std::move(next); }
  [[nodiscard]] int task_priority() const { return priority_of(function); }

  F function;
  std::stop_token token{};
};

template <class F> Task make_task(F&& function) {
  if constexpr (TakesStopToken<F>) {
    require_callable<std::decay_t<F>>(function);
    return WithPoolToken<std::decay_t<F>>{std::forward<F>(function)};
  } else {
    return Task(std::forward<F>(function));
  }
}

/// A submitted function and its future's state, in one allocation that the task and the futures
/// share. Whatever becomes of the task, the future completes, and then the function and the witness
/// are destroyed.
template <class Shim, class Result, class F, class Witness>
class FutureJob final : public FutureTask<Shim, Result> {
public:
  /// The task's share. It is a plain pointer so that a Task can hold it inline.
  struct Runner {
    void operator()() const { job->run_work(); }
    [[nodiscard]] bool future_is_cancelled() const { return job->is_cancelled(); }
    void release_future() const { job->release(); }
    [[nodiscard]] int task_priority() const { return job->priority_; }
    void set_pool_token(std::stop_token token) const
      requires TakesStopToken<F>
    {
      job->pool_token_ = std::move(token);
    }
    FutureJob* job;
  };

  FutureJob(F&& function, Witness witness, std::stop_source stop)
      : FutureTask<Shim, Result>(std::move(stop)), priority_(priority_of(function)),
        work_(std::in_place, std::move(witness), std::move(function)) {}

  static Task task_of(const std::shared_ptr<FutureJob>& job) {
    job->self_ = job;
    return Runner{job.get()};
  }

private:
  struct Work {
    Work(Witness&& witness, F&& function)
        : witness(std::move(witness)), function(std::move(function)) {}
    [[no_unique_address]] Witness witness;
    F function;
  };

  void run_work() {
    const auto call_function = [this]() -> Result {
      // NOLINTNEXTLINE(bugprone-unchecked-optional-access): let_go() comes after the last call
      F& function = work_->function;
      if constexpr (TakesStopToken<F>) return this->call_with_token(function, pool_token_);
      else return function();
    };
    this->run(call_function);
    has_run_ = true;
  }

  void release() {
    const std::shared_ptr<FutureJob> self = std::move(self_);
    // Departure 2: in Java, whoever waits for a task that was dropped waits forever.
    if (!has_run_) this->abandon();
  }

  void let_go() noexcept override { work_.reset(); }

  using PoolToken = std::conditional_t<TakesStopToken<F>, std::stop_token, std::monostate>;

  const int priority_;
  std::shared_ptr<FutureJob> self_;            // until the task is destroyed
  std::optional<Work> work_;                   // until let_go()
  [[no_unique_address]] PoolToken pool_token_; // only the task touches it
  bool has_run_ = false;                       // only the task touches it
};

/// A task that no pool has been given yet, and its future: the JDK's newTaskFor.
template <class Shim, class Result> struct Submission {
  template <class F, class Witness>
  Submission(F function, Witness witness,
             std::stop_source stop = TakesStopToken<F> ? std::stop_source()
                                                       : std::stop_source(std::nostopstate)) {
    using Job = FutureJob<Shim, Result, F, Witness>;
    auto job = std::make_shared<Job>(std::move(function), std::move(witness), std::move(stop));
    task = Job::task_of(job);
    future = {std::move(job), task.template identify<Shim>()};
  }

  Task task;
  BasicFuture<Shim, Result> future;
};

/// A Task that is submitted as a function. If it takes a token, it gets its new future's.
struct NestedTask {
  void operator()(std::stop_token token) const {
    task->set_pool_token(std::move(token));
    (*task)();
  }
  [[nodiscard]] int task_priority() const { return task->priority(); }

  std::shared_ptr<Task> task;
};

template <class Shim, class F, class Witness = std::monostate>
Submission<Shim, ResultOf<F>> make_submission(F&& function, Witness witness = {}) {
  require_callable<std::decay_t<F>>(function);
  if constexpr (std::same_as<F, Task>)
    return {NestedTask{std::make_shared<Task>(std::forward<F>(function))}, std::move(witness)};
  else return {std::forward<F>(function), std::move(witness)};
}

template <class Shim, class F>
BasicFuture<Shim, ResultOf<F>> submit_to(BasicPool<Shim>& pool, F&& function) {
  auto submission = make_submission<Shim>(std::forward<F>(function));
  pool.execute(std::move(submission.task));
  return std::move(submission.future);
}

/// As with execute(), a Task stays with the caller if the pool throws.
template <class Shim> BasicFuture<Shim, void> submit_to(BasicPool<Shim>& pool, Task&& task) {
  require_callable(task);
  const auto nested = std::make_shared<Task>(std::move(task));
  std::optional<Submission<Shim, void>> submission;
  try {
    submission.emplace(NestedTask{nested}, std::monostate());
    pool.execute(std::move(submission->task));
    return std::move(submission->future);
  } catch (...) {
    // NOLINTNEXTLINE(bugprone-use-after-move): it is empty only if a handler has kept it
    if (!submission || submission->task) task = std::move(*nested);
    throw;
  }
}

} // namespace detail
} // namespace ctlpool
