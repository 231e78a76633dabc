#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <stdexcept>
#include <stop_token>
#include <utility>
#include <vector>

#include "ctlpool/ctl.hpp"
#include "ctlpool/options.hpp"
#include "ctlpool/platform.hpp"
#include "ctlpool/replaceable.hpp"
#include "ctlpool/this_thread.hpp"
#include "ctlpool/waiting_room.hpp"
#include "ctlpool/worker.hpp"

namespace ctlpool {

/// The pool's counters, read together. Workers keep running meanwhile, so they are approximate.
struct Statistics {
  int pool_size = 0;
  int active_count = 0;
  int largest_pool_size = 0;
  std::uint64_t completed_task_count = 0;
  std::uint64_t queued_task_count = 0;
};

class BlockPolicy;

/// The algorithm of Java's ThreadPoolExecutor, with its method names and in its order. Programs
/// hold it through BasicThreadPoolExecutor, which closes it before it is destroyed.
///
/// Locks nest in one order: main_lock_, then a worker (only ever tried), then the queue's own.
/// A comment that begins with "Departure" marks a difference from the JDK: see docs/departures.md.
template <class Shim> class BasicPool {
  static_assert(ShimConcept<Shim>);

public:
  using Options = BasicOptions<Shim>;
  using Thread = typename Shim::Thread;
  using ThreadFactory = typename Options::ThreadFactory;
  using RejectionHandler = typename Options::RejectionHandler;
  using Platform = PlatformOf<Shim>;

private:
  template <class T> using Atomic = typename Shim::template Atomic<T>;
  using Workers = std::list<Worker<Shim>>;
  using WorkerRef = typename Workers::iterator;

  Atomic<Ctl> ctl_{Ctl::running};
  // Departure 18: these four are written under main_lock_, so that racing setters cannot combine
  // into settings that each would refuse. They are read without it.
  Atomic<int> core_pool_size_;
  Atomic<int> maximum_pool_size_;
  Atomic<bool> allow_core_thread_time_out_;
  Atomic<std::int64_t> keep_alive_nanos_;
  const std::unique_ptr<WorkQueue> queue_;
  detail::WaitingRoom<Shim> waiting_room_; // of producers that BlockPolicy holds
  detail::Replaceable<Shim, ThreadFactory> thread_factory_;
  detail::Replaceable<Shim, RejectionHandler> rejection_handler_;
  const decltype(Options::before_execute) before_execute_;
  const decltype(Options::after_execute) after_execute_;
  const decltype(Options::on_shutdown) on_shutdown_;
  const decltype(Options::terminated) terminated_;
  const decltype(Options::uncaught_exception_handler) uncaught_exception_handler_;

  typename Shim::RecursiveMutex main_lock_;
  typename Shim::Condition termination_;           // under main_lock_
  Workers workers_;                                // under main_lock_
  std::size_t largest_pool_size_ = 0;              // under main_lock_
  std::uint64_t completed_task_count_ = 0;         // under main_lock_; by workers that have left
  std::stop_source stop_source_{std::nostopstate}; // under main_lock_; made on first use
  std::vector<Task> drained_;                      // under main_lock_; see drain_queue()
  typename Shim::ThreadGroup threads_;

  [[no_unique_address]] typename Platform::Origin origin_;
  [[no_unique_address]] typename Platform::Callers callers_;

  static void require(bool condition, const char* complaint) {
    if (!condition) throw std::invalid_argument(complaint);
  }

  static void check_sizes(int core, int maximum) {
    require(core >= 0, "ctlpool: core_pool_size must not be negative");
    require(maximum > 0, "ctlpool: maximum_pool_size must be at least 1");
    require(core <= maximum, "ctlpool: core_pool_size must not be above maximum_pool_size");
  }

  static void check_keep_alive(std::int64_t nanos, bool core_may_time_out) {
    require(nanos >= 0, "ctlpool: keep_alive_time must not be negative");
    require(nanos > 0 || !core_may_time_out,
            "ctlpool: keep_alive_time must be above zero when core threads may time out");
  }

protected:
  enum class Added : std::uint8_t { yes, not_allowed, rolled_back };

  bool tasks_come_back_ = false; // into the queue, even after a shutdown; set by a constructor

  // ---- Run state

  void advance_run_state(Ctl target) {
    for (;;) {
      const Ctl c = ctl_.load();
      if (c >= target || ctl_.compare_and_set(c, ctl_of(target, worker_count_of(c)))) return;
    }
  }

  /// Must follow everything that lowers the count or takes a task off the queue from outside.
  void try_terminate() {
    waiting_room_.wake_first(); // the same events may make room, or end the hope of it
    for (;;) {
      const Ctl c = ctl_.load();
      if (is_running(c) || c >= Ctl::tidying || (c < Ctl::stop && !queue_->empty())) return;
      if (worker_count_of(c) != 0) {
        // A worker may have blocked on the queue since shutdown(). Each that leaves wakes the next.
        interrupt_idle_workers(/*only_one=*/true);
        return;
      }
      std::unique_lock lock(main_lock_);
      // The queue may have been empty only while a worker that came and went ran a periodic task.
      // No worker can start while we hold the lock, so this second look stays true.
      if (tasks_come_back_ && c < Ctl::stop && (ctl_.load() != c || !queue_->empty())) continue;
      if (ctl_.compare_and_set(c, Ctl::tidying)) {
        const std::exception_ptr error = terminated_ ? attempt(terminated_) : nullptr;
        ctl_.store(Ctl::terminated);
        termination_.notify_all();
        lock.unlock();
        report(error); // Departure 14: not thrown, since this thread may be in a destructor
        return;
      }
    }
  }

  // ---- Interrupts

  void interrupt_workers() {
    for (Worker<Shim>& worker : workers_) worker.interrupt_if_started();
  }

  void interrupt_idle_workers(bool only_one = false) {
    const std::lock_guard lock(main_lock_);
    for (Worker<Shim>& worker : workers_) {
      if (!worker.thread->is_interrupted() && worker.try_lock()) {
        worker.thread->interrupt();
        worker.unlock();
      }
      if (only_one) break;
    }
  }

  // ---- Helpers

  /// Returns what `action` throws. Its thread may be ended instead: see caught_exception().
  template <class Action> static std::exception_ptr attempt_task(Action&& action) {
    try {
      std::forward<Action>(action)();
      return nullptr;
    } catch (...) {
      return caught_exception();
    }
  }

  /// The same, for users' code that runs in the middle of one of the pool's own steps.
  template <class Action> static std::exception_ptr attempt(Action&& action) noexcept {
    [[maybe_unused]] const typename Platform::NoCancellation to_the_end;
    return attempt_task(std::forward<Action>(action));
  }

  /// If it runs out of memory, each task is still in the queue or in drained_, for the next call.
  std::vector<Task> drain_queue() {
    if (drained_.empty()) drained_ = queue_->remove_if([](Task&) { return true; });
    // A user's queue may hold back tasks that are not due yet.
    if (!queue_->empty()) {
      const std::vector<TaskId> ids = queue_->ids();
      drained_.reserve(drained_.size() + ids.size());
      for (const TaskId id : ids) {
        if (Task task = queue_->remove(id)) drained_.push_back(std::move(task));
      }
    }
    return std::exchange(drained_, {});
  }

  /// shutdown_now() for a caller that does not want the tasks, and that cannot fail.
  void stop_and_drop_tasks() {
    try {
      shutdown_now();
    } catch (const std::bad_alloc&) {
      while (remove_oldest()) {
      }
    }
  }

  Task take_back(TaskId id) {
    Task task = queue_->remove(id);
    try_terminate(); // that may have been the last task of a pool that is shut down
    return task;
  }

  /// Undoes the offer of `task`, whose id is `id`. Fails if another thread has taken it since.
  bool undo_offer(Task& task, TaskId id) {
    task = take_back(id);
    return static_cast<bool>(task);
  }

  // ---- Workers

  /// The first half of the JDK's addWorker: claims one place in the count.
  bool reserve_worker(bool has_first_task, bool core) {
    for (Ctl c = ctl_.load();;) {
      // After shutdown() a new worker is good only for emptying the queue.
      if (c >= Ctl::shutdown && (c >= Ctl::stop || has_first_task || queue_->empty())) return false;
      do {
        // Departure 19: a limit that the count cannot hold is clamped, where the JDK masks it.
        const int limit = (core ? core_pool_size_ : maximum_pool_size_).load();
        if (worker_count_of(c) >= std::min(limit, count_mask)) return false;
        if (ctl_.compare_and_set(c, plus_workers(c, 1))) return true;
        c = ctl_.load();
      } while (is_running(c));
    }
  }

  /// Moves the one worker in `fresh` to workers_, where a shutdown will find it.
  bool enlist_worker(Workers& fresh, bool has_first_task) {
    const std::lock_guard lock(main_lock_);
    const Ctl c = ctl_.load(); // a shutdown since the reservation has not seen this worker
    if (!is_running(c) && (c >= Ctl::stop || has_first_task)) return false;
    workers_.splice(workers_.end(), fresh);
    largest_pool_size_ = std::max(largest_pool_size_, workers_.size());
    return true;
  }

  /// The JDK's addWorker. Takes `first_task`, which may be empty, only if a thread starts.
  Added try_add_worker(Task& first_task, bool core) {
    const bool has_first_task = static_cast<bool>(first_task);
    if (!reserve_worker(has_first_task, core)) return Added::not_allowed;
    Workers fresh;
    std::unique_ptr<Thread> thread;
    // Departure 12: if we threw, the caller could not tell whether its task had been queued.
    report(attempt([&] {
      fresh.emplace_back();
      thread = thread_factory_(Task([this, worker = fresh.begin()] { run_worker(worker); }));
    }));
    if (!thread) return add_worker_failed(workers_.end());
    const auto worker = fresh.begin();
    worker->thread = thread.get();
    if (!enlist_worker(fresh, has_first_task)) return add_worker_failed(workers_.end());
    worker->first_task = std::move(first_task);
    if (threads_.start(thread)) return Added::yes;
    first_task = std::move(worker->first_task); // Departure 13: a failed start throws nothing
    return add_worker_failed(worker);
  }

  Added add_worker_failed(WorkerRef enlisted) {
    const std::lock_guard lock(main_lock_);
    if (enlisted != workers_.end()) workers_.erase(enlisted);
    ctl_.add(-1);
    try_terminate(); // the reservation may have been all that held termination up
    return Added::rolled_back;
  }

  bool add_worker(Task& first_task, bool core) {
    const Added added = try_add_worker(first_task, core);
    // Departure 1: others may have queued tasks on the strength of the count that we gave back.
    if (added == Added::rolled_back) serve_orphaned_queue();
    return added == Added::yes;
  }

  bool add_idle_worker(bool core) {
    Task none;
    return add_worker(none, core);
  }

  bool queue_is_orphaned() {
    const Ctl c = ctl_.load();
    return c < Ctl::stop && worker_count_of(c) == 0 && !queue_->empty();
  }

  void serve_orphaned_queue() {
    Task none;
    while (queue_is_orphaned() && try_add_worker(none, false) == Added::rolled_back) stand_in();
  }

  /// Departure 8: accepted tasks are waiting and no thread can be had, so this one runs the next.
  void stand_in() {
    Workers fresh(1);
    const auto worker = fresh.begin();
    worker->thread = &Thread::current();
    worker->unlock();
    if (!reserve_worker(false, false)) return;
    const bool was_interrupted = Thread::interrupted();
    std::exception_ptr error;
    if (enlist_worker(fresh, false)) {
      error = run_one_task(worker);
      retire_worker(worker);
    }
    report(error);
    if (was_interrupted) Thread::current().interrupt(); // that one was meant for our caller
    ctl_.add(-1);
    try_terminate();
  }

  std::exception_ptr run_one_task(WorkerRef worker) try {
    // A cancellation of this thread is not meant for somebody else's task.
    [[maybe_unused]] const typename Platform::NoCancellation to_the_end;
    Task task = queue_->poll();
    // A queue may hold back tasks that are not due yet, and our caller comes straight back.
    if (!task && !queue_->empty()) task = queue_->take(std::chrono::milliseconds(10)).task;
    return task ? run_task(*worker, task) : nullptr;
  } catch (...) { // as in run_worker
    process_worker_exit(worker, /*completed_abruptly=*/true);
    throw;
  }

  void retire_worker(WorkerRef worker) {
    const std::lock_guard lock(main_lock_);
    completed_task_count_ += worker->completed_tasks.load();
    workers_.erase(worker);
    // Departure 17: the pool can no longer interrupt this thread, and what it has sent was not
    // meant for the terminated hook, the factory, the handler or the code around the worker.
    Thread::interrupted();
  }

  void process_worker_exit(WorkerRef worker, bool completed_abruptly) {
    if (completed_abruptly) ctl_.add(-1); // otherwise get_task has done it
    retire_worker(worker);
    try_terminate();
    const Ctl c = ctl_.load();
    if (c >= Ctl::stop) return;
    if (!completed_abruptly) {
      int needed = allow_core_thread_time_out_.load() ? 0 : core_pool_size_.load();
      // A task may have been queued while this worker still counted.
      if (needed == 0 && !queue_->empty()) needed = 1;
      if (worker_count_of(c) >= needed) return;
    }
    add_idle_worker(false);
  }

  /// Waits for the worker's next task. An empty one tells it to leave, and it has then been taken
  /// off the count. There are four reasons to leave:
  ///
  ///   stopping   shutdown_now() was called, and hands what is queued to its own caller
  ///   drained    shutdown() was called and the queue is empty, so no more work is owed
  ///   too many   the maximum has been lowered below the count
  ///   idle       its last wait timed out, and the core size does not hold it: the count is above
  ///              that size, or core workers may time out
  ///
  /// The only worker does not leave for the last two while a task is queued.
  Task get_task() {
    for (bool timed_out = false;;) {
      const Ctl c = ctl_.load();
      if (c >= Ctl::shutdown && (c >= Ctl::stop || queue_->empty())) {
        ctl_.add(-1);
        return {};
      }
      const int count = worker_count_of(c);
      const bool timed = allow_core_thread_time_out_.load() || count > core_pool_size_.load();
      const bool surplus = count > maximum_pool_size_.load() || (timed && timed_out);
      if (surplus && (count > 1 || queue_->empty())) {
        // Of several workers that saw the same count, only one may leave.
        if (ctl_.compare_and_set(c, plus_workers(c, -1))) return {};
        continue;
      }
      if (Task task = waiting_room_.hand_over(*queue_)) return task;
      Taken taken = queue_->take(timed ? keep_alive_time() : forever);
      if (taken.task) {
        waiting_room_.wake_first();
        return std::move(taken.task);
      }
      timed_out = taken.timed_out;
    }
  }

  /// Runs and destroys the task. Returns what it or a hook threw.
  std::exception_ptr run_task(Worker<Shim>& worker, Task& task) {
    const std::lock_guard busy(worker);
    // A task starts interrupted if, and only if, the pool is stopping. The interrupt that we clear
    // may have been shutdown_now's, hence the second look.
    if ((ctl_.load() >= Ctl::stop || (Thread::interrupted() && ctl_.load() >= Ctl::stop)) &&
        !Thread::current().is_interrupted())
      Thread::current().interrupt();
    std::exception_ptr error = attempt_task([&] {
      if (before_execute_) before_execute_(Thread::current(), task);
      const std::exception_ptr thrown = attempt_task(task);
      Platform::end_thread_if_inherited(origin_);
      if (after_execute_) after_execute_(task, thrown); // Departure 4: once, even if it throws
      if (thrown) std::rethrow_exception(thrown);
    });
    Platform::end_thread_if_inherited(origin_); // a hook may fork too
    task = {};
    worker.completed_tasks.add(1);
    return error;
  }

  void run_worker(WorkerRef worker) {
    std::exception_ptr error;
    try {
      Task task = std::move(worker->first_task);
      worker->unlock(); // from here on it may be interrupted
      while (!error && (task || (task = get_task()))) error = run_task(*worker, task);
    } catch (...) { // the thread is being ended, or a user's queue has thrown
      process_worker_exit(worker, /*completed_abruptly=*/true);
      report(caught_exception());
      return;
    }
    process_worker_exit(worker, /*completed_abruptly=*/static_cast<bool>(error));
    report(error); // Departure 15: an exception that left the thread would end the process
  }

  /// Starts or wakes workers for a core size that has just changed by `growth`.
  void follow_core_size(int size, int growth) {
    if (worker_count_of(ctl_.load()) > size) {
      interrupt_idle_workers(); // those in an untimed take must switch to a timed one
    } else if (growth > 0) {
      std::size_t wanted = std::min(static_cast<std::size_t>(growth), queue_->size());
      while (wanted > 0 && add_idle_worker(true) && !queue_->empty()) --wanted;
    }
  }

  friend class BlockPolicy;

public:
  explicit BasicPool(Options options)
      : core_pool_size_(options.core_pool_size), maximum_pool_size_(options.maximum_pool_size),
        allow_core_thread_time_out_(options.allow_core_thread_time_out),
        keep_alive_nanos_(options.keep_alive_time.count()), queue_(std::move(options.work_queue)),
        thread_factory_(options.thread_factory), rejection_handler_(options.rejection_handler),
        before_execute_(std::move(options.before_execute)),
        after_execute_(std::move(options.after_execute)),
        on_shutdown_(std::move(options.on_shutdown)), terminated_(std::move(options.terminated)),
        uncaught_exception_handler_(std::move(options.uncaught_exception_handler)) {
    check_sizes(options.core_pool_size, options.maximum_pool_size);
    check_keep_alive(options.keep_alive_time.count(), options.allow_core_thread_time_out);
    require(queue_ != nullptr, "ctlpool: work_queue is null");
    require(options.thread_factory != nullptr, "ctlpool: thread_factory is empty");
    require(options.rejection_handler != nullptr, "ctlpool: rejection_handler is empty");
    require(uncaught_exception_handler_ != nullptr, "ctlpool: uncaught_exception_handler is empty");
  }

  // ---- Submission

  /// If this throws, as the abort policy does, the task stays with the caller.
  void execute(Task&& task) {
    if (!try_execute(task)) reject(task);
  }

  void reject(Task& task) {
    rejection_handler_(task, *this);
    task = {};
  }

  /// Readies a task for this pool's queue, whichever pool has had it before. Returns its id.
  TaskId admit(Task& task) {
    detail::require_callable(task);
    if (task.takes_pool_token()) task.set_pool_token(stop_token());
    return task.identify<Shim>();
  }

  /// execute() without the rejection handler: a task that is not accepted stays with the caller.
  bool try_execute(Task& task) {
    const TaskId id = admit(task);
    Ctl c = ctl_.load();
    if (worker_count_of(c) < core_pool_size_.load()) {
      if (add_worker(task, /*core=*/true)) return true;
      c = ctl_.load();
    }
    if (!is_running(c) || !queue_->offer(task)) return add_worker(task, /*core=*/false);

    // The queue has the task now, and it is accepted unless we undo the offer. Since we read `c`,
    // the pool may have shut down or lost its last worker.
    const Ctl recheck = ctl_.load();
    if (!is_running(recheck) && undo_offer(task, id)) return false;
    Task none; // a new worker starts idle, and finds the task in the queue
    if (worker_count_of(recheck) == 0 && try_add_worker(none, false) == Added::rolled_back) {
      // Departure 3: do not accept a task for which no thread could be started.
      const bool taken_back = queue_is_orphaned() && undo_offer(task, id);
      serve_orphaned_queue();
      return !taken_back;
    }
    return true;
  }

  // ---- Shutdown

  void shutdown() {
    {
      const std::lock_guard lock(main_lock_);
      advance_run_state(Ctl::shutdown); // first, so that a worker that wakes sees why
      interrupt_idle_workers();
      if (on_shutdown_) report(attempt(on_shutdown_));
    }
    try_terminate();
  }

  std::vector<Task> shutdown_now() {
    std::unique_lock lock(main_lock_);
    advance_run_state(Ctl::stop);
    interrupt_workers();
    std::vector<Task> tasks;
    // Departure 24: short of memory for the list, the pool still stops, and keeps the tasks.
    const std::exception_ptr error = attempt([&] { tasks = drain_queue(); });
    std::stop_source stop_source = stop_source_;
    lock.unlock();
    stop_source.request_stop(); // runs users' callbacks
    try_terminate();
    if (error) std::rethrow_exception(error);
    return tasks;
  }

  [[nodiscard]] Ctl ctl() const { return ctl_.load(); }
  [[nodiscard]] bool is_shutdown() const { return ctl() >= Ctl::shutdown; }
  [[nodiscard]] bool is_stopped() const { return ctl() >= Ctl::stop; }
  [[nodiscard]] bool is_terminated() const { return ctl() >= Ctl::terminated; }
  [[nodiscard]] bool is_terminating() const {
    const Ctl c = ctl();
    return c >= Ctl::shutdown && c < Ctl::terminated;
  }

  bool await_termination(Duration timeout = forever) {
    const auto deadline = Shim::deadline_after(timeout);
    std::unique_lock lock(main_lock_);
    if (timeout.count() <= 0) return is_terminated(); // no wait, so an interrupt stays set
    return this_thread::wait_until<Shim>(termination_, lock, deadline,
                                         [this] { return is_terminated(); });
  }

  /// Whether termination waits for the calling thread, which therefore must not wait for it.
  bool is_own_thread() {
    if (threads_.contains_current()) return true;
    const std::lock_guard lock(main_lock_);
    const bool in_terminated_hook = ctl_.load() == Ctl::tidying;
    return in_terminated_hook || std::ranges::any_of(workers_, [](const Worker<Shim>& worker) {
             return worker.thread == &Thread::current();
           });
  }

  /// Shuts down and waits. An interrupt turns that into shutdown_now(), and is set again at the
  /// end.
  void close() {
    // Departure 10: in Java, such a thread waits for itself forever.
    if (is_own_thread()) throw std::logic_error("ctlpool: a pool's own thread cannot close it");
    if (!is_terminated()) shutdown();
    bool was_interrupted = false;
    while (!is_terminated()) {
      try {
        await_termination();
      } catch (const Interrupted&) {
        if (!std::exchange(was_interrupted, true)) stop_and_drop_tasks();
      }
    }
    threads_.join_all(); // Departure 5: a worker still uses the pool after it has left the count
    if (was_interrupted) Thread::current().interrupt();
  }

  /// A token that shutdown_now() stops.
  std::stop_token stop_token() {
    const std::lock_guard lock(main_lock_);
    if (!stop_source_.stop_possible()) {
      stop_source_ = std::stop_source();
      if (ctl_.load() >= Ctl::stop) stop_source_.request_stop();
    }
    return stop_source_.get_token();
  }

  [[nodiscard]] const typename Platform::Origin& origin() const { return origin_; }
  typename Platform::Callers& callers() { return callers_; }

  /// Passes an exception, if there is one, to the handler. What the handler throws is dropped.
  void report(const std::exception_ptr& error) const noexcept {
    if (error) attempt([&] { uncaught_exception_handler_(error); });
  }

  // ---- Settings

  ThreadFactory thread_factory() { return thread_factory_.get(); }
  void set_thread_factory(ThreadFactory factory) {
    require(factory != nullptr, "ctlpool: thread_factory is empty");
    thread_factory_.set(std::move(factory));
  }

  RejectionHandler rejection_handler() { return rejection_handler_.get(); }
  void set_rejection_handler(RejectionHandler handler) {
    require(handler != nullptr, "ctlpool: rejection_handler is empty");
    rejection_handler_.set(std::move(handler));
  }

  [[nodiscard]] int core_pool_size() const { return core_pool_size_.load(); }
  void set_core_pool_size(int size) {
    std::unique_lock lock(main_lock_);
    check_sizes(size, maximum_pool_size_.load());
    const int growth = size - core_pool_size_.load();
    core_pool_size_.store(size);
    lock.unlock();
    follow_core_size(size, growth);
  }

  /// Sets both sizes or neither, whatever they were before.
  void resize(int core, int maximum) {
    check_sizes(core, maximum);
    std::unique_lock lock(main_lock_);
    const int growth = core - core_pool_size_.load();
    // Readers take no lock, so the core size must not be above the maximum even in between.
    if (growth > 0) maximum_pool_size_.store(maximum);
    core_pool_size_.store(core);
    if (growth <= 0) maximum_pool_size_.store(maximum);
    lock.unlock();
    follow_core_size(core, growth); // a count above the maximum is above the core size too
    waiting_room_.wake_first();
  }

  bool prestart_core_thread() {
    return worker_count_of(ctl_.load()) < core_pool_size_.load() && add_idle_worker(true);
  }

  /// For a task that was put straight into the queue: starts a worker even if the core size is 0.
  void ensure_prestart() {
    const int count = worker_count_of(ctl_.load());
    if (count < core_pool_size_.load()) add_idle_worker(true);
    else if (count == 0) add_idle_worker(false);
  }

  int prestart_all_core_threads() {
    int started = 0;
    // Departure 7: if core threads may time out, they can leave as fast as this loop adds them.
    while (started < core_pool_size_.load() && add_idle_worker(true)) ++started;
    return started;
  }

  [[nodiscard]] bool allows_core_thread_time_out() const {
    return allow_core_thread_time_out_.load();
  }
  void allow_core_thread_time_out(bool allow) {
    const std::lock_guard lock(main_lock_);
    check_keep_alive(keep_alive_nanos_.load(), allow);
    if (allow == allow_core_thread_time_out_.load()) return;
    allow_core_thread_time_out_.store(allow);
    if (allow) interrupt_idle_workers();
  }

  [[nodiscard]] int maximum_pool_size() const { return maximum_pool_size_.load(); }
  void set_maximum_pool_size(int size) {
    const std::lock_guard lock(main_lock_);
    check_sizes(core_pool_size_.load(), size);
    maximum_pool_size_.store(size);
    if (worker_count_of(ctl_.load()) > size) interrupt_idle_workers();
    waiting_room_.wake_first();
  }

  [[nodiscard]] Duration keep_alive_time() const {
    return std::chrono::nanoseconds(keep_alive_nanos_.load());
  }
  void set_keep_alive_time(Duration time) {
    const std::lock_guard lock(main_lock_);
    check_keep_alive(time.count(), allow_core_thread_time_out_.load());
    const bool shorter = time.count() < keep_alive_nanos_.load();
    keep_alive_nanos_.store(time.count());
    if (shorter) interrupt_idle_workers();
  }

  // ---- The queue

  [[nodiscard]] WorkQueue& queue() const { return *queue_; }

  bool remove(TaskId id) { return static_cast<bool>(take_back(id)); }

  bool remove_oldest() {
    const bool removed = static_cast<bool>(queue_->poll());
    // Departure 6: a worker may have seen that task after a shutdown, and now waits for it.
    if (removed) try_terminate();
    return removed;
  }

  void purge() {
    detail::destroy<Platform>(queue_->remove_if([](Task& task) { return task.is_cancelled(); }));
    try_terminate();
  }

  // ---- Statistics

  Statistics statistics() {
    const std::lock_guard lock(main_lock_);
    Statistics counted{
        // The last workers leave the list only after they have left the count.
        .pool_size = ctl_.load() >= Ctl::tidying ? 0 : static_cast<int>(workers_.size()),
        .largest_pool_size = static_cast<int>(largest_pool_size_),
        .completed_task_count = completed_task_count_,
    };
    for (const Worker<Shim>& worker : workers_) {
      counted.completed_task_count += worker.completed_tasks.load();
      if (worker.is_locked()) ++counted.active_count;
    }
    counted.queued_task_count = queue_->size();
    return counted;
  }
};

} // namespace ctlpool
