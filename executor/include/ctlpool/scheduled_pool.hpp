#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <utility>

#include "ctlpool/delay_queue.hpp"
#include "ctlpool/pool.hpp"

namespace ctlpool {

/// As BasicOptions, with the three policies in place of a queue and a maximum.
template <class Shim> struct BasicScheduledOptions {
  using Options = BasicOptions<Shim>;

  int core_pool_size = 1;
  Duration keep_alive_time = std::chrono::milliseconds(10);
  typename Options::ThreadFactory thread_factory = Options{.work_queue = nullptr}.thread_factory;
  typename Options::RejectionHandler rejection_handler = AbortPolicy();
  bool allow_core_thread_time_out = false;
  decltype(Options::before_execute) before_execute{};
  decltype(Options::after_execute) after_execute{};
  decltype(Options::terminated) terminated{};
  decltype(Options::uncaught_exception_handler) uncaught_exception_handler = print_uncaught;

  bool continue_existing_periodic_tasks_after_shutdown_policy = false;
  bool execute_existing_delayed_tasks_after_shutdown_policy = true;
  bool remove_on_cancel_policy = false;
};

namespace detail {

enum class Repeats : std::uint8_t { never, at_fixed_rate, with_fixed_delay };

/// When a scheduled task is to run, and where it is in the queue.
template <class Shim> class Timer {
public:
  using Time = typename Shim::Deadline;

  Timer(Duration delay, Repeats repeats, std::chrono::nanoseconds period)
      : period_(repeats == Repeats::with_fixed_delay ? -period : period),
        nanos_(nanos_of(time_after(DelayQueue<Shim>::now(), delay))) {}

  [[nodiscard]] bool is_periodic() const { return period_.count() != 0; }
  [[nodiscard]] Time time() const { return Time(std::chrono::nanoseconds(nanos_.load())); }

  [[nodiscard]] Duration get_delay() const {
    const Time due = time();
    return due == Time::max() ? forever : Duration(due - DelayQueue<Shim>::now());
  }

  void set_next_run_time() {
    const Time start = period_.count() > 0 ? time() : DelayQueue<Shim>::now();
    nanos_.store(nanos_of(time_after(start, std::chrono::abs(period_))));
  }

  TaskId id = TaskId::none;
  Ticket ticket; // under the queue's lock

private:
  static std::int64_t nanos_of(Time time) {
    return std::chrono::nanoseconds(time.time_since_epoch()).count();
  }

  const std::chrono::nanoseconds period_; // as in the JDK: negative for a fixed delay, 0 for none
  typename Shim::template Atomic<std::int64_t> nanos_;
};

} // namespace detail

/// The algorithm of Java's ScheduledThreadPoolExecutor, with its method names. Every task goes
/// through the queue, and workers start idle. Programs hold it through
/// BasicScheduledThreadPoolExecutor.
template <class Shim> class BasicScheduledPool : public BasicPool<Shim> {
  using Timer = detail::Timer<Shim>;
  using Time = typename Shim::Deadline;
  using Added = typename BasicPool<Shim>::Added;

public:
  explicit BasicScheduledPool(BasicScheduledOptions<Shim> options)
      : BasicPool<Shim>({
            .core_pool_size = options.core_pool_size,
            .maximum_pool_size = std::numeric_limits<int>::max(),
            .keep_alive_time = options.keep_alive_time,
            .work_queue = std::make_unique<DelayQueue<Shim>>(),
            .thread_factory = std::move(options.thread_factory),
            .rejection_handler = std::move(options.rejection_handler),
            .allow_core_thread_time_out = options.allow_core_thread_time_out,
            .before_execute = std::move(options.before_execute),
            .after_execute = std::move(options.after_execute),
            .terminated = std::move(options.terminated),
            .uncaught_exception_handler = std::move(options.uncaught_exception_handler),
            .on_shutdown = [this] { on_shutdown(); },
        }),
        continue_periodic(options.continue_existing_periodic_tasks_after_shutdown_policy),
        execute_delayed(options.execute_existing_delayed_tasks_after_shutdown_policy),
        remove_on_cancel(options.remove_on_cancel_policy) {
    this->tasks_come_back_ = true;
  }

  /// The JDK's canRunInCurrentRunState, for a periodic task.
  bool can_run_periodic() {
    const Ctl c = this->ctl();
    return is_running(c) || (c < Ctl::stop && continue_periodic.load());
  }

  /// The JDK's delayedExecute, without the rejection handler: a task that is not accepted stays
  /// with the caller.
  bool try_delayed_execute(Task& task, Timer& timer) {
    if (this->is_shutdown()) return false;
    timers().offer_at(task, timer.time(), timer.ticket, timer.is_periodic());
    // Departure 27: whatever the policies. The pool may be terminating on the queue as it was.
    if (this->is_shutdown() && undo_offer(task, timer)) return false;
    if (try_ensure_prestart() != Added::rolled_back) return true;
    // As in try_execute: do not accept a task for which no thread could be started.
    const bool taken_back = this->queue_is_orphaned() && undo_offer(task, timer);
    this->serve_orphaned_queue();
    return !taken_back;
  }

  /// For a worker that has run the task. One that may not run again is destroyed.
  template <class Future> void re_execute_periodic(Task task, Timer& timer, const Future& future) {
    if (!can_run_periodic()) return;
    timers().offer_at(task, timer.time(), timer.ticket, /*is_periodic=*/true);
    // A shutdown, a change of policy or a cancel may have looked through the queue just before.
    // Departure 29: the JDK does not look for the cancel.
    const bool must_go = !can_run_periodic() || (future.is_cancelled() && removes_cancelled());
    if (!must_go || !remove_timer(timer)) this->ensure_prestart();
  }

  void on_cancel(Timer& timer) {
    if (removes_cancelled()) remove_timer(timer);
  }

  /// In O(log n).
  bool remove_timer(const Timer& timer) {
    const bool removed = static_cast<bool>(timers().remove(timer.id, timer.ticket));
    if (removed) this->try_terminate();
    return removed;
  }

  /// Must follow the turning off of either of the first two policies.
  void apply_stricter_policy() {
    if (this->is_shutdown()) this->shutdown();
  }

  [[no_unique_address]] typename PlatformOf<Shim>::Slabs slabs;
  typename Shim::template Atomic<bool> continue_periodic;
  typename Shim::template Atomic<bool> execute_delayed;
  typename Shim::template Atomic<bool> remove_on_cancel;

private:
  DelayQueue<Shim>& timers() { return static_cast<DelayQueue<Shim>&>(this->queue()); }

  /// Departure 28: after a shutdown, a cancelled task would hold termination up until it is due.
  bool removes_cancelled() { return remove_on_cancel.load() || this->is_shutdown(); }

  bool undo_offer(Task& task, const Timer& timer) {
    task = timers().undo_offer(timer.id, timer.ticket);
    this->try_terminate();
    return static_cast<bool>(task);
  }

  Added try_ensure_prestart() {
    const int count = worker_count_of(this->ctl());
    const bool core = count < this->core_pool_size();
    Task none;
    return core || count == 0 ? this->try_add_worker(none, core) : Added::not_allowed;
  }

  /// Destroying the tasks completes their futures, which the main lock puts before termination.
  void on_shutdown() {
    const bool keeps_periodic = continue_periodic.load();
    const Time last_kept = execute_delayed.load() ? Time::max() : DelayQueue<Shim>::now();
    timers().remove_timers_if([=](const Task& task, Time time, bool is_periodic) {
      return (is_periodic ? !keeps_periodic : time > last_kept) || task.is_cancelled();
    });
  }
};

} // namespace ctlpool
