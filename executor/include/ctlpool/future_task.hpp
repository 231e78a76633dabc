#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <utility>
#include <variant>

#include "ctlpool/errors.hpp"
#include "ctlpool/platform.hpp"
#include "ctlpool/this_thread.hpp"

namespace ctlpool {

/// The states of Java's FutureTask. A future takes one of these paths, once:
///
///   fresh -> completing -> normal | exceptional    the task ran
///   fresh -> cancelled                             cancel(false)
///   fresh -> interrupting -> interrupted           cancel(true)
///   fresh -> abandoned                             the task was destroyed unrun (departure 2)
enum class FutureState : std::int32_t {
  fresh,
  completing,
  normal,
  exceptional,
  abandoned,
  cancelled,
  interrupting,
  interrupted,
};

/// What a task shares with its future.
template <class Shim, class Result> class FutureTask {
public:
  explicit FutureTask(std::stop_source stop_source) : stop_source_(std::move(stop_source)) {}
  FutureTask(const FutureTask&) = delete;
  FutureTask& operator=(const FutureTask&) = delete;
  virtual ~FutureTask() = default;

  [[nodiscard]] bool is_cancelled() const { return state_.load() >= FutureState::abandoned; }
  [[nodiscard]] bool is_done() const { return state_.load() != FutureState::fresh; }

  bool cancel(bool may_interrupt) {
    origin_.require_same_process();
    const FutureState next = may_interrupt ? FutureState::interrupting : FutureState::cancelled;
    if (!state_.compare_and_set(FutureState::fresh, next)) return false;
    Thread* const runner = runner_.load();
    if (may_interrupt) {
      if (runner != nullptr) runner->interrupt();
      state_.store(FutureState::interrupted);
    }
    finish_completion();
    if (may_interrupt) stop_source_.request_stop();
    on_cancel();
    // A thread that becomes the runner after our look will see the cancel, and call nothing.
    if (runner == nullptr) let_go_once();
    return true;
  }

  /// For the task's owner, when nobody is running it.
  void abandon() {
    if (!state_.compare_and_set(FutureState::fresh, FutureState::abandoned)) return;
    finish_completion();
    let_go();
  }

  bool await_done(Duration timeout) {
    const FutureState first_seen = state_.load();
    if (first_seen > FutureState::completing) return true;
    origin_.require_same_process();
    const auto settled = [this] { return state_.load() > FutureState::completing; };
    std::unique_lock lock(mutex_);
    if (first_seen == FutureState::fresh)
      return this_thread::wait_until<Shim>(done_, lock, Shim::deadline_after(timeout), settled);
    // is_done() may already have said yes, and neither a time-out nor an interrupt takes that back.
    while (!settled()) done_.wait(lock, Shim::deadline_after(forever));
    return true;
  }

  /// The outcome, once await_done() has returned true.
  template <bool MoveOut> Result report() {
    const FutureState state = state_.load();
    // Departure 22: what the task threw comes as it is, not inside an ExecutionException.
    if (state == FutureState::exceptional) std::rethrow_exception(error_);
    if (state == FutureState::abandoned) throw Abandoned();
    if (state != FutureState::normal) throw Cancelled();
    if constexpr (!std::is_void_v<Result>) {
      if (MoveOut ? !taken_.compare_and_set(false, true) : taken_.load())
        throw std::logic_error("ctlpool: the future's result has already been moved out");
      if constexpr (MoveOut) return std::move(value_).value();
      else return value_.value();
    }
  }

  /// Only one thread ever calls this, because a Task cannot be copied.
  template <bool Repeats = false, class F> bool run(F& function) {
    if (is_done()) return false;
    runner_.store(&Thread::current());
    if (!is_done()) call<Repeats>(function); // a cancel before the store has found no runner
    return end_run() == FutureState::fresh;
  }

  /// As run(), but a normal return leaves the future fresh. Returns whether it may run again.
  template <class F> bool run_and_reset(F& function) { return run<true>(function); }

protected:
  /// Destroys the callable. It is called once, under no lock, when the future is done and no thread
  /// is inside the function that run() was given. Only that function may touch the callable.
  virtual void let_go() noexcept {}

  /// Follows each cancel that succeeds, on its thread and under no lock.
  virtual void on_cancel() {}

  /// After a cancel, both its thread and the runner may find that the callable is not in use.
  void let_go_once() {
    if (has_let_go_.compare_and_set(false, true)) let_go();
  }

  /// Calls a function with a token that both cancel(true) and the pool's token stop.
  template <class F> decltype(auto) call_with_token(F& function, const std::stop_token& of_pool) {
    auto stop = [this] { stop_source_.request_stop(); };
    const detail::LeftAloneByChild<Shim, std::stop_callback<decltype(stop)>> relay(of_pool, stop);
    return function(stop_source_.get_token());
  }

private:
  using Thread = typename Shim::Thread;
  using Stored = std::conditional_t<
      std::is_void_v<Result>, std::monostate,
      std::conditional_t<std::is_reference_v<Result>,
                         std::reference_wrapper<std::remove_reference_t<Result>>, Result>>;

  FutureState end_run() {
    runner_.store(nullptr);
    // A cancel that has read runner_ must deliver its interrupt before this thread's next task.
    const FutureState state = state_.load();
    if (origin_.is_inherited()) return state; // the task has forked, and left that cancel behind
    if (state == FutureState::interrupting) state_.await(FutureState::interrupted);
    if (state >= FutureState::cancelled) let_go_once();
    else if (state != FutureState::fresh) let_go();
    return state;
  }

  template <bool Repeats, class F> void call(F& function) {
    try {
      if constexpr (Repeats) {
        function();
      } else if constexpr (std::is_void_v<Result>) {
        function();
        complete([] {});
      } else {
        Result value = function();
        complete([&] { value_.emplace(std::forward<Result>(value)); });
      }
    } catch (...) {
      if (!std::current_exception()) end_run(); // the thread is being ended, and goes no further
      std::exception_ptr error = caught_exception();
      complete([&] { error_ = std::move(error); });
    }
  }

  template <class StoreOutcome> void complete(StoreOutcome store_outcome) {
    if (!state_.compare_and_set(FutureState::fresh, FutureState::completing)) return;
    try {
      store_outcome();
    } catch (...) { // from the result's move constructor
      error_ = std::current_exception();
    }
    state_.store(error_ ? FutureState::exceptional : FutureState::normal);
    finish_completion();
  }

  void finish_completion() {
    if (origin_.is_inherited()) return; // the waiters are in the parent
    const std::lock_guard lock(mutex_);
    done_.notify_all();
  }

  typename Shim::template Atomic<FutureState> state_{FutureState::fresh};
  [[no_unique_address]] typename PlatformOf<Shim>::Origin origin_;
  typename Shim::template Atomic<Thread*> runner_{nullptr};
  typename Shim::Mutex mutex_;
  typename Shim::Condition done_; // under mutex_
  std::stop_source stop_source_;
  std::exception_ptr error_;    // published by state_
  std::optional<Stored> value_; // published by state_
  typename Shim::template Atomic<bool> taken_{false};
  typename Shim::template Atomic<bool> has_let_go_{false};
};

} // namespace ctlpool
