#pragma once

#include <concepts>
#include <memory>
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

/// The task's end of a future. Whatever becomes of the task, the future completes, and then the
/// witness is destroyed.
template <class Shim, class Result, class F, class Witness> class FutureRunner {
public:
  FutureRunner(std::shared_ptr<FutureTask<Shim, Result>> shared, F function, Witness witness)
      : shared_(std::move(shared)), function_(std::move(function)), witness_(std::move(witness)) {}
  FutureRunner(FutureRunner&&) noexcept(std::is_nothrow_move_constructible_v<F>) = default;
  FutureRunner& operator=(FutureRunner&&) = delete;
  ~FutureRunner() {
    // Departure 2: in Java, whoever waits for a task that was dropped waits forever.
    if (shared_) shared_->abandon();
  }

  void operator()() {
    [[maybe_unused]] const Witness witness = std::move(witness_);
    if (const auto shared = std::move(shared_)) shared->run(function_);
  }
  [[nodiscard]] bool future_is_cancelled() const { return shared_ && shared_->is_cancelled(); }

private:
  std::shared_ptr<FutureTask<Shim, Result>> shared_;
  F function_;
  [[no_unique_address]] Witness witness_;
};

/// A task that no pool has been given yet, and its future: the JDK's newTaskFor.
template <class Shim, class Result> struct Submission {
  template <class F, class Witness> Submission(F function, std::stop_source stop, Witness witness) {
    auto shared = std::make_shared<FutureTask<Shim, Result>>(std::move(stop));
    task = FutureRunner<Shim, Result, F, Witness>(shared, std::move(function), std::move(witness));
    future = {std::move(shared), task.template identify<Shim>()};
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
