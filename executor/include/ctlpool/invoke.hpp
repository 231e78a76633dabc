#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <ranges>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "ctlpool/submission.hpp"

namespace ctlpool {

/// The callables are moved out of a container that is an rvalue, and copied otherwise.
template <class R>
concept CallableRange = std::ranges::input_range<R> && Callable<std::ranges::range_value_t<R>>;

template <CallableRange R> using ResultOfEach = ResultOf<std::ranges::range_value_t<R>>;

namespace detail {

/// Which tasks of a batch are done, in the order in which that happened.
template <class Shim> class Completions {
public:
  /// Records its task when it is destroyed, so a task that was dropped counts as done too.
  class Witness {
  public:
    Witness(std::shared_ptr<Completions> all, std::size_t index)
        : all_(std::move(all)), index_(index) {}
    Witness(Witness&&) noexcept = default;
    Witness& operator=(Witness&&) = delete;
    ~Witness() {
      if (all_ && !all_->is_inherited()) all_->record(index_);
    }

  private:
    std::shared_ptr<Completions> all_;
    std::size_t index_;
  };

  /// Sets memory aside before any task runs, since a destructor cannot report the lack of it.
  void expect(std::size_t tasks) { order_.resize(tasks); }

  [[nodiscard]] bool is_inherited() const { return origin_.is_inherited(); }

  std::size_t count() {
    origin_.require_same_process();
    const std::lock_guard lock(mutex_);
    return count_;
  }

  bool await(std::size_t count, typename Shim::Deadline deadline) {
    origin_.require_same_process();
    std::unique_lock lock(mutex_);
    awaited_ = count;
    return this_thread::wait_until<Shim>(reached_, lock, deadline, [&] { return count_ >= count; });
  }

  /// For a rank below a count that count() or await() has seen.
  [[nodiscard]] std::size_t task_at(std::size_t rank) const { return order_[rank]; }

private:
  void record(std::size_t index) {
    const std::lock_guard lock(mutex_);
    if (count_ < order_.size()) order_[count_++] = index;
    if (count_ == awaited_) reached_.notify_one();
  }

  [[no_unique_address]] typename PlatformOf<Shim>::Origin origin_;
  typename Shim::Mutex mutex_;
  typename Shim::Condition reached_;
  std::vector<std::size_t> order_; // from count_ on, under mutex_
  std::size_t count_ = 0;          // under mutex_
  std::size_t awaited_ = 0;        // under mutex_
};

/// The tasks of one invoke_all or invoke_any. However that ends, what is not done is cancelled.
/// Departure 20: all are made before the first is handed over, and they are cancelled in reverse.
template <class Shim, class Result> class Batch {
public:
  using Future = BasicFuture<Shim, Result>;

  template <class R>
  Batch(BasicPool<Shim>& pool, R&& functions, Duration timeout)
      : pool_(pool), timeout_(timeout), deadline_(Shim::deadline_after(timeout)) {
    if constexpr (std::ranges::sized_range<R>) {
      tasks_.reserve(std::ranges::size(functions));
      futures_.reserve(tasks_.capacity());
    }
    for (auto&& function : functions) {
      if constexpr (std::is_lvalue_reference_v<R> || std::ranges::view<std::remove_cv_t<R>>)
        add(std::forward<decltype(function)>(function));
      else add(std::move(function));
    }
    done_->expect(tasks_.size());
  }
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch() { cancel_rest(); }

  std::vector<Future> all() {
    const auto has_time = [this] {
      return started_ == 0 ? timeout_.count() > 0 : !Shim::has_passed(deadline_);
    };
    while (started_ < tasks_.size() && has_time()) start_next();
    // If the time ran out before the wait, an interrupt stays set.
    if (started_ < tasks_.size() || !done_->await(tasks_.size(), deadline_)) cancel_rest();
    return std::exchange(futures_, {});
  }

  Result any() {
    if (tasks_.empty()) throw std::invalid_argument("ctlpool: invoke_any needs at least one task");
    start_next();
    bool has_waited = false;
    for (std::size_t failed = 0;; ++failed) {
      // A task may succeed before the rest have been handed over, as with the caller-runs policy.
      while (started_ < tasks_.size() && done_->count() == failed) start_next();
      if (done_->count() == failed) {
        // As in the JDK, the first wait has the whole time-out, however long the handing over took.
        const auto until =
            std::exchange(has_waited, true) ? deadline_ : Shim::deadline_after(timeout_);
        if (!done_->await(failed + 1, until)) throw TimedOut();
      }
      try {
        return futures_[done_->task_at(failed)].take();
      } catch (...) {
        if (failed + 1 == tasks_.size()) throw;
      }
    }
  }

private:
  template <class F> void add(F&& function) {
    auto [task, future] = make_submission<Shim>(
        std::forward<F>(function), typename Completions<Shim>::Witness(done_, tasks_.size()));
    tasks_.push_back(std::move(task));
    futures_.push_back(std::move(future));
  }

  void start_next() { pool_.execute(std::move(tasks_[started_++])); }

  /// Last first, so that an interrupted worker does not go on to the next of them.
  void cancel_rest() {
    if (done_->is_inherited()) return; // a task that the caller ran has forked
    for (std::size_t index = futures_.size(); index > 0; --index) futures_[index - 1].cancel(true);
  }

  BasicPool<Shim>& pool_;
  const Duration timeout_;
  const typename Shim::Deadline deadline_;
  const std::shared_ptr<Completions<Shim>> done_ = std::make_shared<Completions<Shim>>();
  std::vector<Task> tasks_;
  std::vector<Future> futures_;
  std::size_t started_ = 0;
};

} // namespace detail
} // namespace ctlpool
