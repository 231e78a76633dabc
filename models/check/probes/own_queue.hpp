#pragma once

#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "check/probes/kit.hpp"

namespace ctlpool::check {

/// Probes of a pool with a user's queue, which watches its takers, holds tasks back or throws.
template <class Shim> class OwnQueueProbes {
  using Kit = ProbeKit<Shim>;
  using Executor = typename Kit::Executor;
  using Flag = typename Kit::Flag;
  using Thread = typename Kit::Thread;
  static constexpr auto claim = Kit::claim;

public:
  /// Each interrupt starts a worker's keep-alive time afresh, so needless ones keep it for ever.
  static void idle_worker() {
    for (const bool may_time_out : {false, true}) {
      Flag is_closing{false};
      auto* const queue = new Queue;
      queue->taking = [&](Duration time_out) {
        claim(time_out == forever, "a worker that is to stay waits with no time-out");
        Taken taken = queue->Real::take(time_out);
        claim(is_closing.load(), "a call that changes nothing for an idle worker leaves it alone");
        return taken;
      };
      Executor executor({.keep_alive_time = may_time_out ? forever : Shim::short_time(),
                         .work_queue = std::unique_ptr<WorkQueue>(queue),
                         .allow_core_thread_time_out = may_time_out});
      executor.prestart_core_thread();
      executor.set_core_pool_size(1);
      executor.set_maximum_pool_size(1);
      executor.set_keep_alive_time(executor.keep_alive_time());
      executor.allow_core_thread_time_out(may_time_out);
      executor.allow_core_thread_time_out(false);
      executor.purge();
      is_closing.store(true);
    }
  }

  static void last_worker() {
    Flag has_timed_out{false};
    auto* const queue = new Queue;
    queue->taking = [&](Duration /*time_out*/) {
      return has_timed_out.compare_and_set(false, true) ? Taken{.timed_out = true}
                                                        : queue->Real::take(forever);
    };
    Flag has_a_thread{false};
    Executor executor({.core_pool_size = 0,
                       .work_queue = std::unique_ptr<WorkQueue>(queue),
                       .thread_factory = [&](Task body) {
                         claim(has_a_thread.compare_and_set(false, true),
                               "the only worker does not time out while a task is queued");
                         return std::make_unique<Thread>(std::move(body));
                       }});
    executor.execute(Kit::task_with_id());
  }

  static void failing_drain() {
    auto* queue = new Queue;
    Executor executor({.work_queue = std::unique_ptr<WorkQueue>(queue)});
    Kit::put(*queue);
    Kit::put(*queue);
    queue->holds_back = true;
    queue->removals_fail = true;
    claim(Kit::template throws<std::bad_alloc>([&] { executor.shutdown_now(); }) &&
              executor.is_terminated(),
          "short of memory, shutdown_now throws and still stops the pool");
    queue->removals_fail = false;
    claim(executor.shutdown_now().size() == 2, "the next shutdown_now returns every task");

    queue = new Queue;
    executor = Executor({.work_queue = std::unique_ptr<WorkQueue>(queue)});
    Kit::put(*queue);
    Kit::put(*queue);
    queue->removals_fail = true;
    Thread::current().interrupt();
    executor.close();
    claim(Thread::interrupted() && queue->empty(), "an interrupted close drops every task");
  }

  static void failing_take() {
    Flag has_thrown{false};
    auto* const queue = new Queue;
    queue->taking = [&](Duration time_out) {
      if (has_thrown.compare_and_set(false, true)) throw Failure();
      return queue->Real::take(time_out);
    };
    Flag has_run{false};
    Flag is_reported{false};
    Kit::put(*queue, [&] { has_run.store(true); });
    Executor executor({.work_queue = std::unique_ptr<WorkQueue>(queue),
                       .uncaught_exception_handler = [&](const std::exception_ptr& /*error*/) {
                         has_run.await(true); // by the replacement, which must not wait for us
                         is_reported.store(true);
                       }});
    executor.prestart_core_thread();
    is_reported.await(true);
  }

  static void stand_in() {
    auto* const queue = new Queue;
    queue->holds_back = true;
    bool has_thrown = false;
    queue->taking = [&](Duration time_out) {
      if (!std::exchange(has_thrown, true)) throw Failure();
      return queue->Real::take(time_out);
    };
    Executor executor({.core_pool_size = 0,
                       .work_queue = std::unique_ptr<WorkQueue>(queue),
                       .thread_factory = Kit::no_thread});
    bool was_refused = false;
    const auto close = [&] {
      was_refused = Kit::template throws<std::logic_error>([&] { executor.close(); });
    };
    Kit::put(*queue, close);
    claim(Kit::template throws<Failure>([&] { executor.pool().ensure_prestart(); }) && was_refused,
          "a stand-in runs the queue though that has thrown, and counts as the pool's own thread");
    Kit::put(*queue);
    Thread::current().interrupt();
    executor.pool().ensure_prestart();
    claim(Thread::interrupted() && queue->empty(), "a stand-in keeps its own interrupt");
  }

private:
  struct Failure {};

  struct Queue : FifoQueue<Shim> {
    using Real = FifoQueue<Shim>;

    Taken take(Duration time_out) override { return taking(time_out); }
    Task poll() override { return holds_back ? Task() : Real::poll(); }

    Task remove(TaskId id) override {
      if (removals_fail && this->size() == 1) throw std::bad_alloc();
      return Real::remove(id);
    }

    std::vector<Task> remove_if(bool (*matches)(Task&)) override {
      if (!holds_back) return removals_fail ? throw std::bad_alloc() : Real::remove_if(matches);
      std::vector<Task> due; // all but the last
      while (this->size() > 1) due.push_back(Real::poll());
      return due;
    }

    std::function<Taken(Duration)> taking;
    bool holds_back = false;
    bool removals_fail = false;
  };
};

} // namespace ctlpool::check
