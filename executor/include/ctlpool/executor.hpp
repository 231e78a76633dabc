#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "ctlpool/invoke.hpp"
#include "ctlpool/pool.hpp"
#include "ctlpool/submission.hpp"

namespace ctlpool {

/// One line for a log, such as "RUNNING, 2 threads, 1 active, 0 queued, 7 completed".
/// Departure 25: it names the run state, which the JDK's toString blurs.
template <class Shim> std::string to_string(BasicPool<Shim>& pool) {
  const Statistics counted = pool.statistics();
  return std::string(run_state_name(pool.ctl())) + ", " + std::to_string(counted.pool_size) +
         (counted.pool_size == 1 ? " thread, " : " threads, ") +
         std::to_string(counted.active_count) + " active, " +
         std::to_string(counted.queued_task_count) + " queued, " +
         std::to_string(counted.completed_task_count) + " completed";
}

/// Owns a pool, turns callables into tasks and futures, and closes the pool when it is destroyed.
/// The methods that take code are hidden so that each shared object runs its own copy of them,
/// which tells the platform whose code that is.
template <class Shim> class BasicThreadPoolExecutor {
public:
  using Pool = BasicPool<Shim>;
  using Options = BasicOptions<Shim>;
  using ThreadFactory = typename Options::ThreadFactory;
  using RejectionHandler = typename Options::RejectionHandler;
  template <class Result> using Future = BasicFuture<Shim, Result>;

  /// A pointer to the pool. While it exists, the executor's destructor waits.
  class Call {
  public:
    [[gnu::visibility("hidden")]] explicit Call(Pool& pool) : pool_(pool), call_(pool.callers()) {}
    Pool& operator*() const { return pool_; }
    Pool* operator->() const { return &pool_; }

  private:
    Pool& pool_;
    [[no_unique_address]] typename Pool::Platform::Callers::Call call_;
  };

  explicit BasicThreadPoolExecutor(Options options)
      : pool_(std::make_shared<Pool>(std::move(options))) {}
  BasicThreadPoolExecutor(BasicThreadPoolExecutor&&) noexcept = default;
  BasicThreadPoolExecutor& operator=(BasicThreadPoolExecutor&& other) noexcept {
    BasicThreadPoolExecutor previous(std::move(other));
    pool_.swap(previous.pool_);
    return *this;
  }
  ~BasicThreadPoolExecutor() {
    if (!pool_) return;
    [[maybe_unused]] const typename Pool::Platform::NoCancellation to_the_end;
    if (Pool::Platform::cannot_close(*pool_)) leak();
    else if (pool_->is_own_thread()) close_elsewhere();
    else close_for_good(*pool_);
  }

  // ---- Submission

  /// Returns the id that remove() takes. A stop token is stopped by shutdown_now().
  template <Callable F> [[gnu::visibility("hidden")]] TaskId execute(F&& function) {
    return execute(detail::make_task(std::forward<F>(function)));
  }

  /// If this throws, as the abort policy does, the task stays with the caller.
  [[gnu::visibility("hidden")]] TaskId execute(Task&& task) {
    const TaskId id = task.identify<Shim>();
    call()->execute(std::move(task));
    return id;
  }

  /// A stop token is stopped by shutdown_now() and by the future's cancel(true).
  template <Callable F> [[gnu::visibility("hidden")]] Future<ResultOf<F>> submit(F&& function) {
    return detail::submit_to(*call(), std::forward<F>(function));
  }

  /// Returns a future for each function, in order and all done: at the time-out by being cancelled.
  template <CallableRange R>
  [[gnu::visibility("hidden")]] std::vector<Future<ResultOfEach<R>>>
  invoke_all(R&& functions, Duration timeout = forever) {
    return detail::Batch<Shim, ResultOfEach<R>>(*call(), std::forward<R>(functions), timeout).all();
  }

  /// Returns the first result and cancels the rest. If all fail, throws what the last one threw.
  template <CallableRange R>
  [[gnu::visibility("hidden")]] ResultOfEach<R> invoke_any(R&& functions,
                                                           Duration timeout = forever) {
    return detail::Batch<Shim, ResultOfEach<R>>(*call(), std::forward<R>(functions), timeout).any();
  }

  // ---- Shutdown

  void shutdown() { call()->shutdown(); }
  std::vector<Task> shutdown_now() { return call()->shutdown_now(); }
  bool await_termination(Duration timeout = forever) { return call()->await_termination(timeout); }
  void close() { call()->close(); }
  [[nodiscard]] bool is_shutdown() const { return pool().is_shutdown(); }
  [[nodiscard]] bool is_terminating() const { return pool().is_terminating(); }
  [[nodiscard]] bool is_terminated() const { return pool().is_terminated(); }

  // ---- Settings

  [[nodiscard]] ThreadFactory thread_factory() const { return pool().thread_factory(); }
  void set_thread_factory(ThreadFactory factory) { call()->set_thread_factory(std::move(factory)); }

  [[nodiscard]] RejectionHandler rejection_handler() const { return pool().rejection_handler(); }
  void set_rejection_handler(RejectionHandler handler) {
    call()->set_rejection_handler(std::move(handler));
  }

  [[nodiscard]] int core_pool_size() const { return pool().core_pool_size(); }
  void set_core_pool_size(int size) { call()->set_core_pool_size(size); }
  bool prestart_core_thread() { return call()->prestart_core_thread(); }
  int prestart_all_core_threads() { return call()->prestart_all_core_threads(); }

  [[nodiscard]] bool allows_core_thread_time_out() const {
    return pool().allows_core_thread_time_out();
  }
  void allow_core_thread_time_out(bool allow) { call()->allow_core_thread_time_out(allow); }

  [[nodiscard]] int maximum_pool_size() const { return pool().maximum_pool_size(); }
  void set_maximum_pool_size(int size) { call()->set_maximum_pool_size(size); }
  void resize(int core, int maximum) { call()->resize(core, maximum); }

  [[nodiscard]] Duration keep_alive_time() const { return pool().keep_alive_time(); }
  void set_keep_alive_time(Duration time) { call()->set_keep_alive_time(time); }

  // ---- The queue

  [[nodiscard]] WorkQueue& queue() const { return pool().queue(); }
  bool remove(TaskId id) { return call()->remove(id); }
  void purge() { call()->purge(); }

  // ---- Statistics

  [[nodiscard]] Statistics statistics() const { return pool().statistics(); }
  [[nodiscard]] int pool_size() const { return statistics().pool_size; }
  [[nodiscard]] int active_count() const { return statistics().active_count; }
  [[nodiscard]] int largest_pool_size() const { return statistics().largest_pool_size; }
  [[nodiscard]] std::uint64_t completed_task_count() const {
    return statistics().completed_task_count;
  }
  /// The tasks that are completed, running or queued.
  [[nodiscard]] std::uint64_t task_count() const {
    const Statistics counted = statistics();
    return counted.completed_task_count + static_cast<std::uint64_t>(counted.active_count) +
           counted.queued_task_count;
  }
  [[nodiscard]] std::string to_string() const { return ctlpool::to_string(pool()); }

  /// What a rejection handler is given. Its address does not change when the executor moves.
  [[nodiscard]] Pool& pool() const {
    if (!pool_) throw std::logic_error("ctlpool: the executor has been moved from");
    pool_->origin().require_same_process();
    return *pool_;
  }

  /// The pool, for a call whose effect may let another thread destroy this executor.
  [[nodiscard, gnu::visibility("hidden")]] Call call() const { return Call(pool()); }

protected:
  /// For an executor whose pool is of a class of its own.
  template <std::derived_from<Pool> OwnPool>
  explicit BasicThreadPoolExecutor(std::shared_ptr<OwnPool> pool) : pool_(std::move(pool)) {}

private:
  static void close_for_good(Pool& pool) {
    pool.close();
    pool.callers().await_return();
  }

  /// Departure 11: a worker can neither join itself nor throw from a destructor. So the pool
  /// outlives this object, on a thread that closes it, and the exception goes to the handler.
  void close_elsewhere() noexcept {
    pool_->shutdown();
    try {
      pool_->report(std::make_exception_ptr(
          std::logic_error("ctlpool: a pool was destroyed by one of its own threads")));
      std::thread([pool = pool_] { close_for_good(*pool); }).detach();
    } catch (...) { // without a thread to close it, leaking the pool is the only safe end
      pool_->report(std::current_exception());
      leak();
    }
  }

  /// Takes a share of the pool that is never given back.
  void leak() noexcept {
    alignas(std::shared_ptr<Pool>) std::array<std::byte, sizeof(std::shared_ptr<Pool>)> storage{};
    new (storage.data()) std::shared_ptr<Pool>(pool_);
  }

  std::shared_ptr<Pool> pool_;
};

} // namespace ctlpool
