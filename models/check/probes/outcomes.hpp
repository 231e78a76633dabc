#pragma once

#include <memory>
#include <vector>

#include "check/probes/kit.hpp"
#include "ctlpool/block_policy.hpp"
#include "ctlpool/scheduled_executor.hpp"

namespace ctlpool::check {

/// Probes that compare the results of two calls, or keep what a script cannot.
template <class Shim> class OutcomeProbes {
  using Kit = ProbeKit<Shim>;
  using Beside = typename Kit::Beside;
  using Code = typename Kit::Code;
  using Executor = typename Kit::Executor;
  static constexpr auto claim = Kit::claim;

public:
  static void racing_setters() {
    Executor executor({});
    const auto is_taken = [](const Code& set) {
      return !Kit::template throws<std::invalid_argument>(set);
    };
    bool is_zero = false;
    bool times_out = false;
    {
      const Beside rival(
          [&] { is_zero = is_taken([&] { executor.set_keep_alive_time(Kit::no_time); }); });
      times_out = is_taken([&] { executor.allow_core_thread_time_out(true); });
    }
    claim(is_zero != times_out, "of two settings that exclude each other, one is refused");
  }

  static void racing_prestarts() {
    Executor executor({.maximum_pool_size = 2});
    {
      const Beside rival([&] { executor.pool().ensure_prestart(); });
      executor.pool().ensure_prestart();
    }
    claim(executor.largest_pool_size() == 1, "two calls of ensure_prestart fill a core of one");
  }

  static void late_worker() {
    Executor executor({.rejection_handler = DiscardPolicy()});
    int largest = 0;
    {
      const Beside submitter([&] { executor.execute(Kit::task_with_id()); });
      executor.shutdown();
      largest = executor.largest_pool_size();
    }
    claim(executor.largest_pool_size() == largest,
          "no worker joins with a task of its own once shutdown has returned");
  }

  static void late_room() {
    Executor executor(
        {.work_queue = synchronous_queue<Shim>(), .rejection_handler = BlockPolicy(Kit::no_time)});
    executor.execute(Kit::task_with_id());
    Task task = Kit::task_with_id();
    const bool is_rejected =
        Kit::template throws<RejectedExecution>([&] { executor.execute(std::move(task)); });
    // NOLINTNEXTLINE(bugprone-use-after-move): it is about whether the task has been moved
    claim(is_rejected == static_cast<bool>(task), "no worker takes a task whose producer gives up");
  }

  static void late_token() {
    for (const bool stops : {false, true}) {
      Executor executor({});
      executor.execute(Code([&] {
        if (stops) executor.shutdown_now();
        else executor.shutdown();
        claim(executor.pool().stop_token().stop_requested() == stops,
              "a token that is first asked for after a shutdown is stopped only by shutdown_now");
      }));
      executor.await_termination();
    }
  }

  static void timer_outlives_pool() {
    auto in_pool = std::make_shared<int>();
    const std::weak_ptr<int> pool_is_alive = in_pool;
    std::vector<Task> returned;
    BasicScheduledFuture<Shim, void> future;
    BasicScheduledFuture<Shim, void> periodic;
    typename Kit::Flag has_stopped{false};
    const auto late_thread = [&](Task body) { // which spares the search the worker's races
      return std::make_unique<typename Kit::Thread>([&, body = std::move(body)]() mutable {
        has_stopped.await(true);
        body();
      });
    };
    {
      BasicScheduledThreadPoolExecutor<Shim> scheduler(
          {.thread_factory = late_thread, .terminated = [in_pool = std::move(in_pool)] {}});
      future = scheduler.schedule(Code([] {}), forever);
      claim(future.get_delay() == forever, "a delay of forever never gets shorter");
      scheduler.schedule(Code([] {}), forever).cancel();
      periodic = scheduler.schedule_with_fixed_delay(Code([] {}), Kit::no_time, Shim::tick);
      Task spent = scheduler.queue().poll();
      spent();
      spent();
      claim(!spent.is_cancelled() && scheduler.queue().size() == 3,
            "a periodic task passes itself on to its next run once");
      returned = scheduler.shutdown_now();
      has_stopped.store(true);
    }
    claim(pool_is_alive.expired(), "a timer does not keep its pool alive");
    claim(future.cancel(), "a timer can be cancelled after its pool has gone");
    for (Task& task : returned) task();
    claim(periodic.is_cancelled(), "a periodic task ends if it is run after its pool has gone");
  }
};

} // namespace ctlpool::check
