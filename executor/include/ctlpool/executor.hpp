#pragma once

#include <array>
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
template <class Shim> class BasicThreadPoolExecutor {
public:
  using Pool = BasicPool<Shim>;
  using Options = BasicOptions<Shim>;
  using ThreadFactory = typename Options::ThreadFactory;
  using RejectionHandler = typename Options::RejectionHandler;
  template <class Result> using Future = BasicFuture<Shim, Result>;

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
    [[maybe_unused]] const typename PlatformOf<Shim>::NoCancellation to_the_end;
    if (pool_->is_own_thread()) close_elsewhere();
    else pool_->close();
  }

  // ---- Submission

  /// Returns the id that remove() takes. A stop token is stopped by shutdown_now().
  template <Callable F> TaskId execute(F&& function) {
    return execute(detail::make_task(std::forward<F>(function)));
  }

  /// If this throws, as the abort policy does, the task stays with the caller.
  TaskId execute(Task&& task) {
    const TaskId id = task.identify<Shim>();
    pool().execute(std::move(task));
    return id;
  }

  /// A stop token is stopped by shutdown_now() and by the future's cancel(true).
  template <Callable F> Future<ResultOf<F>> submit(F&& function) {
    return detail::submit_to(pool(), std::forward<F>(function));
  }

  /// Returns a future for each function, in order and all done: at the time-out by being cancelled.
  template <CallableRange R>
  std::vector<Future<ResultOfEach<R>>> invoke_all(R&& functions, Duration timeout = forever) {
    return detail::Batch<Shim, ResultOfEach<R>>(pool(), std::forward<R>(functions), timeout).all();
  }

  /// Returns the first result and cancels the rest. If all fail, throws what the last one threw.
  template <CallableRange R> ResultOfEach<R> invoke_any(R&& functions, Duration timeout = forever) {
    return detail::Batch<Shim, ResultOfEach<R>>(pool(), std::forward<R>(functions), timeout).any();
  }

  // ---- Shutdown

  void shutdown() { pool().shutdown(); }
  std::vector<Task> shutdown_now() { return pool().shutdown_now(); }
  bool await_termination(Duration timeout = forever) { return pool().await_termination(timeout); }
  void close() { pool().close(); }
  [[nodiscard]] bool is_shutdown() const { return pool().is_shutdown(); }
  [[nodiscard]] bool is_terminating() const { return pool().is_terminating(); }
  [[nodiscard]] bool is_terminated() const { return pool().is_terminated(); }

  // ---- Settings

  [[nodiscard]] ThreadFactory thread_factory() const { return pool().thread_factory(); }
  void set_thread_factory(ThreadFactory factory) { pool().set_thread_factory(std::move(factory)); }

  [[nodiscard]] RejectionHandler rejection_handler() const { return pool().rejection_handler(); }
  void set_rejection_handler(RejectionHandler handler) {
    pool().set_rejection_handler(std::move(handler));
  }

  [[nodiscard]] int core_pool_size() const { return pool().core_pool_size(); }
  void set_core_pool_size(int size) { pool().set_core_pool_size(size); }
  bool prestart_core_thread() { return pool().prestart_core_thread(); }
  int prestart_all_core_threads() { return pool().prestart_all_core_threads(); }

  [[nodiscard]] bool allows_core_thread_time_out() const {
    return pool().allows_core_thread_time_out();
  }
  void allow_core_thread_time_out(bool allow) { pool().allow_core_thread_time_out(allow); }

  [[nodiscard]] int maximum_pool_size() const { return pool().maximum_pool_size(); }
  void set_maximum_pool_size(int size) { pool().set_maximum_pool_size(size); }
  void resize(int core, int maximum) { pool().resize(core, maximum); }

  [[nodiscard]] Duration keep_alive_time() const { return pool().keep_alive_time(); }
  void set_keep_alive_time(Duration time) { pool().set_keep_alive_time(time); }

  // ---- The queue

  [[nodiscard]] WorkQueue& queue() const { return pool().queue(); }
  bool remove(TaskId id) { return pool().remove(id); }
  void purge() { pool().purge(); }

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
    return *pool_;
  }

protected:
  /// For an executor whose pool is of a class of its own.
  explicit BasicThreadPoolExecutor(std::shared_ptr<Pool> pool) : pool_(std::move(pool)) {}

private:
  /// Departure 11: a worker can neither join itself nor throw from a destructor. So the pool
  /// outlives this object, on a thread that closes it, and the exception goes to the handler.
  void close_elsewhere() noexcept {
    pool_->shutdown();
    try {
      pool_->report(std::make_exception_ptr(
          std::logic_error("ctlpool: a pool was destroyed by one of its own threads")));
      std::thread([pool = pool_] { pool->close(); }).detach();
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
