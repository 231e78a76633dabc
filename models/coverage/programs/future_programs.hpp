#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <vector>

#include "coverage/programs/support.hpp"

// The parts of futures, invoke_all and invoke_any that no step of a scenario reaches.
namespace ctlpool::coverage {

using Batch = std::vector<std::function<int()>>;

inline int fails() { throw Failure(); }
inline int gives_seven() { return 7; }

inline void waits_with_a_time_out() {
  Executor pool({});
  const auto future = pool.submit([] {});
  const bool was_done = future.is_done();
  expect(!throws<TimedOut>([&] { future.get(some_time); }) || !was_done);
  future.get();
  expect(future.is_done() && !future.is_cancelled() && !future.cancel());
  expect(throws<std::logic_error>([] { Executor::Future<void>().get(); }));
}

inline void moves_a_result_out_once() {
  Executor pool({});
  const auto copied = pool.submit(gives_seven);
  int value = 0;
  if (throws<TimedOut>([&] { value = copied.take(some_time); })) value = copied.take();
  expect(value == 7 && throws<std::logic_error>([&] { copied.get(); }));
  expect(throws<std::logic_error>([&] { copied.take(); }));
}

struct Unmovable {
  Unmovable() = default;
  // NOLINTNEXTLINE(*-noexcept-move-*, bugprone-exception-escape): that is the test
  Unmovable(Unmovable&& /*other*/) { throw Failure(); }
};

inline void result_that_cannot_be_stored() {
  Executor pool({});
  expect(throws<Failure>([&] { pool.submit([] { return Unmovable(); }).get(); }));
}

/// The task stops its own pool. To std::stop_callback, all of a model's threads are one.
inline void stops_a_submitted_task() {
  Executor pool({});
  const auto stop = [&](const std::stop_token& token) {
    pool.shutdown_now();
    return token.stop_requested();
  };
  expect(pool.submit(stop).get());
}

inline void runs_a_future_once() {
  Counter runs(0);
  Executor pool({.rejection_handler = [](Task& task, Executor::Pool& /*pool*/) {
    task();
    task();
  }});
  pool.shutdown();
  pool.submit([&] { runs.add(1); }).get();
  expect(runs.load() == 1 && !Task().is_cancelled());
}

inline void runs_a_future_until_it_throws() {
  FutureTask<Shim, void> future{std::stop_source(std::nostopstate)};
  expect(future.run_and_reset(gives_seven) && !future.is_done());
  expect(!future.run_and_reset(fails) && !future.run_and_reset(gives_seven));
  expect(throws<Failure>([&] { future.report<false>(); }));
}

inline void invokes_all() {
  Executor pool({});
  const Batch batch{gives_seven, fails};
  const auto futures = pool.invoke_all(batch);
  expect(futures[0].get() == 7 && throws<Failure>([&] { futures[1].get(); }));
}

inline void invokes_all_in_time() {
  Executor pool({});
  expect(pool.invoke_all(Batch{gives_seven}, no_time)[0].is_cancelled());
  expect(pool.invoke_all(Batch{gives_seven}, some_time)[0].is_done());
}

inline void invokes_any() {
  Executor pool({});
  expect(pool.invoke_any(Batch{fails, gives_seven}) == 7);
}

inline void invokes_any_in_vain() {
  Executor pool({.thread_factory = no_thread, .rejection_handler = CallerRunsPolicy()});
  expect(throws<std::invalid_argument>([&] { pool.invoke_any(Batch{}); }));
  expect(throws<std::invalid_argument>([&] { pool.invoke_any(Batch{gives_seven, nullptr}); }));
  expect(throws<Failure>([&] { pool.invoke_any(Batch{fails}); }));

  Executor busy({});
  const auto blocks = [] { return this_thread::sleep_for<Shim>(forever), 0; };
  expect(throws<TimedOut>([&] { busy.invoke_any(Batch{blocks, gives_seven}, no_time); }));
}

// NOLINTBEGIN(bugprone-use-after-move, clang-analyzer-cplusplus.Move): the task is to stay
inline void hands_a_task_on() {
  Executor closed({});
  closed.shutdown_now();
  Counter runs(0);
  Task task = detail::make_task(
      [&](const std::stop_token& token) { runs.add(token.stop_requested() ? 0 : 1); });
  expect(throws<RejectedExecution>([&] { closed.execute(std::move(task)); }));
  expect(throws<RejectedExecution>([&] { closed.submit(std::move(task)); }));
  expect(task.priority() == 0 && !task.is_cancelled());
  Executor pool({});
  pool.submit(std::move(task)).get();
  expect(runs.load() == 1 && task.priority() == 0 && !task.takes_pool_token());

  closed.set_rejection_handler([&](Task& rejected, Executor::Pool& /*pool*/) {
    task = std::move(rejected);
    throw Failure();
  });
  expect(throws<Failure>([&] { closed.submit(Task([&] { runs.add(1); })); }));
  std::vector<Task> batch;
  batch.push_back(std::move(task));
  pool.invoke_all(std::move(batch));
  expect(runs.load() == 2);
}
// NOLINTEND(bugprone-use-after-move, clang-analyzer-cplusplus.Move)

} // namespace ctlpool::coverage
