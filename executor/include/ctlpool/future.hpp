#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "ctlpool/copyable.hpp"
#include "ctlpool/future_task.hpp"

namespace ctlpool {

/// The result of a submitted task. Copies refer to the same task, and any thread may use them.
template <class Shim, class Result> class BasicFuture {
public:
  BasicFuture() = default;
  BasicFuture(std::shared_ptr<FutureTask<Shim, Result>> shared, TaskId id)
      : shared_(std::move(shared)), task_id_(id) {}

  /// Waits, then returns the result or throws what the task threw. Also throws Cancelled,
  /// Abandoned, Interrupted or TimedOut. A result that cannot be copied can be had only once.
  Result get(Duration timeout = forever) const {
    if (!wait(timeout)) throw TimedOut();
    return shared().template report<!detail::is_copyable<Result>()>();
  }

  /// As get(), but moves the result out. No other thread may be reading it.
  Result take(Duration timeout = forever) const {
    if (!wait(timeout)) throw TimedOut();
    return shared().template report<true>();
  }

  bool wait(Duration timeout = forever) const { return shared().await_done(timeout); }

  /// Fails if the future is already done. A task that has started runs on, but its result is lost.
  bool cancel(bool may_interrupt = false) const { return shared().cancel(may_interrupt); }

  [[nodiscard]] bool is_done() const { return shared().is_done(); }
  [[nodiscard]] bool is_cancelled() const { return shared().is_cancelled(); }
  [[nodiscard]] bool valid() const { return shared_ != nullptr; }
  [[nodiscard]] TaskId task_id() const { return task_id_; }

private:
  [[nodiscard]] FutureTask<Shim, Result>& shared() const {
    if (!valid()) throw std::logic_error("ctlpool: the future has no task");
    return *shared_;
  }

  std::shared_ptr<FutureTask<Shim, Result>> shared_;
  TaskId task_id_ = TaskId::none;
};

} // namespace ctlpool
