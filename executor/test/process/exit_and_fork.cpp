#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <memory>
#include <stdexcept>

#include "situations.hpp"

namespace ctlpool::test {
namespace {

using namespace std::chrono_literals;

std::atomic<int> ran = 0;
std::atomic<int> owed = 0;

// It is destroyed after the pools.
const struct AtTheEnd {
  ~AtTheEnd() { expect(ran == owed); }
} at_the_end;

ThreadPoolExecutor global({.core_pool_size = 2,
                           .uncaught_exception_handler = [](const auto&) { expect(false); }});

[[noreturn]] void exit_well() { std::exit(passed); }

void owe_tasks(ThreadPoolExecutor& pool) {
  for (int task = 0; task < 50; ++task, ++owed) {
    pool.execute([] {
      std::this_thread::sleep_for(200us);
      ++ran;
    });
  }
}

void exit_leaves_time_for_the_tasks_of_its_own_pool() {
  global.execute([] {
    owe_tasks(global);
    exit_well();
  });
  pause();
}

void exit_leaves_time_for_the_tasks_of_another_pool() {
  single_thread_executor().execute([] {
    owe_tasks(global);
    exit_well();
  });
}

void exit_while_another_thread_submits() {
  global.execute([] {
    std::this_thread::sleep_for(5ms);
    exit_well();
  });
  for (;;) global.submit([] {}).get();
}

void exit_in_a_task_that_another_pool_waits_for() {
  static const auto on_the_heap = std::make_unique<ThreadPoolExecutor>(Options());
  auto local = single_thread_executor();
  on_the_heap->submit([&] { local.submit(exit_well).get(); }).get();
}

void exit_in_a_task_that_its_caller_runs() {
  static ThreadPoolExecutor pool(
      {.work_queue = array_queue(50), .rejection_handler = CallerRunsPolicy()});
  static std::latch full(1);
  pool.execute([] { full.wait(); });
  owe_tasks(pool);
  pool.execute([] {
    full.count_down();
    exit_well();
  });
  expect(false);
}

void exit_in_the_terminated_hook() {
  static ThreadPoolExecutor pool({.terminated = exit_well});
  pool.execute([] { pool.shutdown(); });
  pause();
}

template <class Action> int status_of_child(Action in_child) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    in_child();
    return -1;
  }
  int status = 0;
  expect(waitpid(child, &status, 0) == child && WIFEXITED(status));
  return WEXITSTATUS(status);
}

void a_child_can_exit() {
  global.submit([] {}).get();
  expect(status_of_child(exit_well) == passed);
  expect(global.submit([] { return status_of_child(exit_well); }).get() == passed);
}

void a_child_cannot_use_its_parents_pool() {
  std::latch gate(1);
  const auto done = global.submit([] { return 1; });
  const auto running = global.submit([&] { gate.wait(); });
  done.wait();
  const int status = status_of_child([&] {
    expect(throws<std::logic_error>([] { global.execute([] {}); }));
    expect(throws<std::logic_error>([] { global.shutdown_now(); }));
    expect(throws<std::logic_error>([] { global.close(); }));
    expect(throws<std::logic_error>([] { static_cast<void>(global.pool_size()); }));
    expect(throws<std::logic_error>([&] { running.get(); }));
    expect(throws<std::logic_error>([&] { running.cancel(true); }));
    expect(done.get() == 1);
    exit_well();
  });
  gate.count_down();
  running.get();
  expect(status == passed);
}

void a_child_can_have_a_pool_of_its_own() {
  global.prestart_all_core_threads();
  const int status = status_of_child([] {
    global = fixed_thread_pool(2);
    owe_tasks(global);
    expect(global.submit([] { return 1; }).get() == 1);
    exit_well();
  });
  expect(status == passed);
}

void a_child_of_a_task_runs_no_other_task() {
  auto pool = single_thread_executor();
  std::latch queued(1);
  const auto status = pool.submit([&] {
    queued.wait();
    return status_of_child([] {});
  });
  pool.execute([parent = getpid()] { expect(getpid() == parent); });
  queued.count_down();
  expect(status.get() == EXIT_SUCCESS);
}

} // namespace
} // namespace ctlpool::test

int main(int /*count*/, char** arguments) {
  using namespace ctlpool::test;
  return run_one({{"exit_own_pool", exit_leaves_time_for_the_tasks_of_its_own_pool},
                  {"exit_other_pool", exit_leaves_time_for_the_tasks_of_another_pool},
                  {"exit_busy", exit_while_another_thread_submits},
                  {"exit_awaited", exit_in_a_task_that_another_pool_waits_for},
                  {"exit_caller_runs", exit_in_a_task_that_its_caller_runs},
                  {"exit_hook", exit_in_the_terminated_hook},
                  {"fork_exit", a_child_can_exit},
                  {"fork_use", a_child_cannot_use_its_parents_pool},
                  {"fork_new", a_child_can_have_a_pool_of_its_own},
                  {"fork_in_task", a_child_of_a_task_runs_no_other_task}},
                 arguments);
}
