#pragma once

#include <concepts>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "ctlpool/future.hpp"
#include "ctlpool/pool.hpp"

namespace ctlpool {

template <class F>
concept TakesStopToken = std::invocable<std::decay_t<F>&, std::stop_token>;

template <class F>
using ResultOf = typename std::conditional_t<TakesStopToken<F>,
                                             std::invoke_result<std::decay_t<F>&, std::stop_token>,
                                             std::invoke_result<std::decay_t<F>&>>::type;

/// Owns a pool, turns callables into tasks and futures, and closes the pool when it is destroyed.
template <class Shim> class BasicThreadPoolExecutor {
public:
  using Pool = BasicPool<Shim>;
  using Options = BasicOptions<Shim>;
  template <class Result> using Future = BasicFuture<Shim, Result>;

  explicit BasicThreadPoolExecutor(Options options)
      : pool_(std::make_unique<Pool>(std::move(options))) {}
  BasicThreadPoolExecutor(BasicThreadPoolExecutor&&) noexcept = default;
  BasicThreadPoolExecutor& operator=(BasicThreadPoolExecutor&& other) noexcept {
    BasicThreadPoolExecutor previous(std::move(other));
    pool_.swap(previous.pool_);
    return *this;
  }
  ~BasicThreadPoolExecutor() {
    if (!pool_) return;
    if (pool_->is_own_thread()) close_elsewhere();
    else pool_->close();
  }

  /// Returns the id that remove() takes. A stop token is stopped by shutdown_now().
  template <class F> TaskId execute(F&& function) {
    Task task = make_task(std::forward<F>(function));
    const TaskId id = task.identify<Shim>();
    pool().execute(std::move(task));
    return id;
  }

  /// A stop token is stopped by shutdown_now() and by the future's cancel(true).
  template <class F> Future<ResultOf<F>> submit(F&& function) {
    detail::require_callable<std::decay_t<F>>(function);
    if constexpr (TakesStopToken<F>) {
      const std::stop_source source;
      auto linked = [source, pool_token = pool().stop_token(),
                     function = std::forward<F>(function)]() mutable -> ResultOf<F> {
        const std::stop_callback relay(pool_token, [&source] { source.request_stop(); });
        return function(source.get_token());
      };
      return submit_with<ResultOf<F>>(std::move(linked), source);
    } else {
      return submit_with<ResultOf<F>>(std::forward<F>(function),
                                      std::stop_source(std::nostopstate));
    }
  }

  void shutdown() { pool().shutdown(); }
  std::vector<Task> shutdown_now() { return pool().shutdown_now(); }
  bool await_termination(Duration timeout = forever) { return pool().await_termination(timeout); }
  void close() { pool().close(); }
  [[nodiscard]] bool is_shutdown() const { return pool().is_shutdown(); }
  [[nodiscard]] bool is_terminating() const { return pool().is_terminating(); }
  [[nodiscard]] bool is_terminated() const { return pool().is_terminated(); }

  [[nodiscard]] Pool& pool() const {
    if (!pool_) throw std::logic_error("ctlpool: the executor has been moved from");
    return *pool_;
  }

private:
  template <class F> Task make_task(F&& function) {
    if constexpr (TakesStopToken<F>) {
      detail::require_callable<std::decay_t<F>>(function);
      return [token = pool().stop_token(), function = std::forward<F>(function)]() mutable {
        function(token);
      };
    } else {
      return Task(std::forward<F>(function));
    }
  }

  template <class Result, class F> Future<Result> submit_with(F function, std::stop_source source) {
    auto shared = std::make_shared<FutureTask<Shim, Result>>(std::move(source));
    const TaskId id = execute(detail::FutureRunner<Shim, Result, F>(shared, std::move(function)));
    return {std::move(shared), id};
  }

  /// A worker can neither join itself nor throw from a destructor. So the pool outlives this
  /// object, on a thread that closes it, and the exception goes to the pool's handler.
  void close_elsewhere() noexcept {
    Pool* const pool = pool_.release();
    pool->shutdown();
    try {
      pool->report(std::make_exception_ptr(
          std::logic_error("ctlpool: a pool was destroyed by one of its own threads")));
      std::thread([pool] { std::unique_ptr<Pool>(pool)->close(); }).detach();
    } catch (...) { // without a thread to close it, leaking the pool is the only safe end
      pool->report(std::current_exception());
    }
  }

  std::unique_ptr<Pool> pool_;
};

} // namespace ctlpool
