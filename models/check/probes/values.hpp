#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <vector>

#include "check/probes/kit.hpp"
#include "ctlpool/completion_service.hpp"
#include "ctlpool/priority_queue.hpp"
#include "ctlpool/scheduled_executor.hpp"

namespace ctlpool::check {

/// Probes of default values, and of those at the ends of a range.
template <class Shim> class ValueProbes {
  using Kit = ProbeKit<Shim>;
  using Executor = typename Kit::Executor;
  using Options = typename Kit::Options;
  using Code = typename Kit::Code;
  static constexpr auto claim = Kit::claim;

public:
  static void defaults() {
    for (const int core : {0, 1, 2, 3}) {
      const Options options{.core_pool_size = core};
      claim(options.maximum_pool_size == std::max(core, 1) && !options.allow_core_thread_time_out,
            "by default a pool has a fixed size, of at least 1");
    }
    const BasicScheduledOptions<Shim> timers;
    claim(!timers.allow_core_thread_time_out && !timers.remove_on_cancel_policy &&
              !timers.continue_existing_periodic_tasks_after_shutdown_policy &&
              timers.execute_existing_delayed_tasks_after_shutdown_policy,
          "the scheduled executor has the JDK's defaults");

    Executor executor({.uncaught_exception_handler = [](const std::exception_ptr& /*error*/) {
      claim(false, "a hook that is not set is not called");
    }});
    typename Kit::Flag has_started{false};
    typename Kit::Flag is_cancelled{false};
    const auto future = executor.submit(Code([&] {
      has_started.store(true);
      is_cancelled.await(true);
      claim(!Shim::Thread::interrupted(), "by default a cancel does not interrupt");
    }));
    has_started.await(true);
    future.cancel();
    is_cancelled.store(true);
    executor = Executor({.core_pool_size = 2});
    claim(executor.core_pool_size() == 2, "an assignment replaces an executor's pool");
  }

  static void extreme_values() {
    using namespace std::chrono;
    claim(Duration(hours::max()) == nanoseconds::max() &&
              Duration(hours::min()) == nanoseconds::min(),
          "a duration saturates");
    using Time = typename Shim::Deadline;
    const Time start(hours(1));
    claim(detail::time_after(start, -Kit::least_time) == start &&
              detail::time_after(start, Kit::least_time) > start &&
              detail::time_after(start, forever) == Time::max(),
          "a delay counts from none up to forever");
    claim(!is_refused([] { linked_queue<Shim>(unbounded / 2); }) &&
              is_refused([] { linked_queue<Shim>(unbounded / 2 + 1); }),
          "a capacity is refused if, and only if, it is negative as a signed number");

    const Executor valid({.keep_alive_time = Kit::least_time, .allow_core_thread_time_out = true});
    this_thread::interrupt<Shim>();
    claim(Kit::template throws<Interrupted>([] { this_thread::sleep_for<Shim>(Kit::no_time); }),
          "even a sleep of no time notices an interrupt");
  }

  static void empty_tasks() {
    const Task none;
    claim(!none.is_cancelled() && none.priority() == 0 && !none.takes_pool_token(),
          "an empty task can be asked about");
    BasicScheduledThreadPoolExecutor<Shim> scheduler(1);
    Executor& executor = scheduler;
    Service service(executor);
    const std::vector<Giving> batch{[] { return nullptr; }, nullptr};
    const auto refuses = [](const Code& call) {
      claim(is_refused(call), "an empty callable is refused at once");
    };
    refuses([] { Task()(); });
    refuses([] { with_priority(0, Code()); });
    refuses([&] { executor.execute(Code()); });
    refuses([&] { executor.execute(std::function<void(std::stop_token)>()); });
    refuses([&] { executor.submit(Code()); });
    refuses([&] { executor.submit(Task()); });
    refuses([&] { executor.invoke_all(batch); });
    refuses([&] { service.submit(Giving()); });
    refuses([&] { scheduler.schedule(Code(), Kit::no_time); });
    claim(Kit::template throws<std::logic_error>(
              [] { static_cast<void>(BasicScheduledFuture<Shim, void>().is_periodic()); }),
          "an empty future has no timer");
  }

private:
  using Giving = std::function<const void*()>;
  using Service = BasicCompletionService<Shim, const void*>;

  static bool is_refused(const Code& call) {
    return Kit::template throws<std::invalid_argument>(call);
  }
};

} // namespace ctlpool::check
