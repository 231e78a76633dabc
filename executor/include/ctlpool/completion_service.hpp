#pragma once

#include <chrono>
#include <concepts>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>

#include "ctlpool/executor.hpp"

namespace ctlpool {

/// Java's ExecutorCompletionService: submits tasks to an executor, and gives their futures out in
/// the order in which they complete. Any thread may use it, and its tasks may outlive it.
template <class Shim, class Result> class BasicCompletionService {
public:
  using Future = BasicFuture<Shim, Result>;

  explicit BasicCompletionService(BasicThreadPoolExecutor<Shim>& executor) : executor_(executor) {}
  BasicCompletionService(const BasicCompletionService&) = delete;
  BasicCompletionService& operator=(const BasicCompletionService&) = delete;

  /// If this returns, the future will be given out once, whatever becomes of the task.
  template <Callable F>
    requires std::same_as<ResultOf<F>, Result> ||
             (!std::is_reference_v<Result> && std::convertible_to<ResultOf<F>, Result>)
  [[gnu::visibility("hidden")]] Future submit(F&& function) {
    detail::require_callable<std::decay_t<F>>(function);
    std::list<Future> entry(1);
    Future& to_give = entry.front();
    detail::Submission<Shim, Result> submission(std::forward<F>(function),
                                                Witness(completed_, std::move(entry)));
    to_give = submission.future;
    try {
      executor_.execute(std::move(submission.task));
    } catch (...) {
      // NOLINTNEXTLINE(bugprone-use-after-move): it is empty only if a handler has kept it
      if (submission.task) to_give = {};
      throw;
    }
    return std::move(submission.future);
  }

  /// Waits for the next future that is done. Throws Interrupted.
  Future take() { return poll(forever).value(); }

  /// The same, but with nothing at the time-out. Without one it does not wait, and never throws.
  std::optional<Future> poll(Duration timeout = std::chrono::nanoseconds(0)) {
    completed_->origin.require_same_process();
    const auto deadline = Shim::deadline_after(timeout);
    std::list<Future>& futures = completed_->futures;
    std::unique_lock lock(completed_->mutex);
    if (timeout.count() > 0)
      this_thread::wait_until<Shim>(completed_->not_empty, lock, deadline,
                                    [&] { return !futures.empty(); });
    if (futures.empty()) return std::nullopt;
    std::optional<Future> next = std::move(futures.front());
    futures.pop_front();
    return next;
  }

private:
  struct Completed {
    [[no_unique_address]] typename PlatformOf<Shim>::Origin origin;
    typename Shim::Mutex mutex;
    typename Shim::Condition not_empty;
    std::list<Future> futures; // under mutex
  };

  /// Is destroyed once its future is done. It brings its own list node, since it cannot fail then.
  /// Departure 31: so a task that is cancelled or dropped shows up at once, without a worker.
  class Witness {
  public:
    Witness(std::shared_ptr<Completed> completed, std::list<Future> entry)
        : completed_(std::move(completed)), entry_(std::move(entry)) {}
    Witness(Witness&&) noexcept = default;
    Witness& operator=(Witness&&) = delete;
    ~Witness() {
      if (!completed_ || !entry_.front().valid()) return;
      if (completed_->origin.is_inherited()) return;
      const std::lock_guard lock(completed_->mutex);
      completed_->futures.splice(completed_->futures.end(), entry_);
      completed_->not_empty.notify_one();
    }

  private:
    std::shared_ptr<Completed> completed_;
    std::list<Future> entry_;
  };

  BasicThreadPoolExecutor<Shim>& executor_;
  const std::shared_ptr<Completed> completed_ = std::make_shared<Completed>();
};

} // namespace ctlpool
