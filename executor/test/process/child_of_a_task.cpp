// A task forks, and returns in the child. Any lock may have been held at that moment, so the shim
// here fails the child at its first, where a real one would hang once in a thousand runs.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <type_traits>
#include <vector>

#include "situations.hpp"

namespace ctlpool::test {
namespace {

using namespace std::chrono_literals;

const pid_t parent = getpid();
std::atomic<int> status_of_child = -1;
std::atomic<bool> is_held_up = false;

bool child_has_ended() { return status_of_child >= 0; }

/// Keeps the calling thread in the middle of something for the whole life of the child.
void hold_up() {
  is_held_up = true;
  await(child_has_ended);
}

struct StrictShim : NativeShim {
  struct Mutex : NativeShim::Mutex {
    void lock() {
      expect(getpid() == parent);
      NativeShim::Mutex::lock();
    }
  };

  template <class T> struct Atomic : NativeShim::Atomic<T> {
    using NativeShim::Atomic<T>::Atomic;
    void store(T value) {
      if constexpr (std::is_same_v<T, FutureState>) {
        if (value == FutureState::interrupted) hold_up();
      }
      NativeShim::Atomic<T>::store(value);
    }
  };
};

using Executor = BasicThreadPoolExecutor<StrictShim>;

/// Returns in both processes: in the parent, once the child has ended.
void fork_and_return() {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    return;
  }
  int status = 0;
  expect(waitpid(child, &status, 0) == child && WIFEXITED(status));
  status_of_child = WEXITSTATUS(status);
}

void expect_child_to_end_with(int status) {
  await(child_has_ended);
  expect(status_of_child == status);
}

void with_a_future() {
  Executor pool({});
  pool.submit(fork_and_return).get();
  expect_child_to_end_with(EXIT_SUCCESS);
}

void that_throws() {
  Executor pool({});
  const auto future = pool.submit([] {
    fork_and_return();
    throw std::range_error("in both processes");
  });
  expect(throws<std::range_error>([&] { future.get(); }));
  expect_child_to_end_with(EXIT_SUCCESS);
}

void before_a_hook() {
  Executor pool({.after_execute = [](const auto&...) { expect(getpid() == parent); }});
  pool.execute(fork_and_return);
  expect_child_to_end_with(EXIT_SUCCESS);
}

void of_a_completion_service() {
  Executor pool({});
  BasicCompletionService<StrictShim, void> service(pool);
  service.submit(fork_and_return);
  service.take().get();
  expect_child_to_end_with(EXIT_SUCCESS);
}

void of_invoke_any() {
  Executor pool({});
  pool.invoke_any(std::vector{&fork_and_return});
  expect_child_to_end_with(EXIT_SUCCESS);
}

void of_a_timer() {
  BasicScheduledThreadPoolExecutor<StrictShim> pool({});
  pool.schedule(fork_and_return, 1ms).get();
  expect_child_to_end_with(EXIT_SUCCESS);
}

void that_is_periodic() {
  BasicScheduledThreadPoolExecutor<StrictShim> pool({});
  pool.schedule_at_fixed_rate(fork_and_return, 0ms, 1h);
  expect_child_to_end_with(EXIT_SUCCESS);
}

void during_a_cancel() {
  Executor pool({});
  std::atomic<bool> has_begun = false;
  const auto future = pool.submit([&] {
    has_begun = true;
    await([] { return is_held_up.load(); });
    fork_and_return();
  });
  await([&] { return has_begun.load(); });
  expect(future.cancel(true));
  expect_child_to_end_with(EXIT_SUCCESS);
}

void while_its_token_is_being_stopped() {
  std::optional<std::stop_callback<void (*)()>> callback;
  Executor pool({});
  std::atomic<bool> has_begun = false;
  pool.submit([&](const std::stop_token& token) {
    callback.emplace(token, hold_up);
    has_begun = true;
    await([] { return is_held_up.load(); });
    fork_and_return();
  });
  await([&] { return has_begun.load(); });
  pool.shutdown_now();
  expect_child_to_end_with(EXIT_SUCCESS);
}

/// The pool has one worker, which is busy, and its caller runs all further tasks.
void on_the_caller(const std::function<void(Executor&)>& call_and_end_child) {
  Executor pool(
      {.work_queue = synchronous_queue<StrictShim>(), .rejection_handler = CallerRunsPolicy()});
  pool.execute(hold_up);
  call_and_end_child(pool);
  expect_child_to_end_with(passed);
}

void of_a_completion_service_on_the_caller() {
  on_the_caller([](Executor& pool) {
    BasicCompletionService<StrictShim, void> service(pool);
    service.submit(fork_and_return).get();
    if (getpid() == parent) return;
    expect(throws<std::logic_error>([&] { service.take(); }));
    std::_Exit(passed);
  });
}

void of_a_batch_on_the_caller() {
  on_the_caller([](Executor& pool) {
    if (throws<std::logic_error>([&] { pool.invoke_all(std::vector{&fork_and_return}); }))
      std::_Exit(getpid() == parent ? EXIT_FAILURE : passed);
    expect(getpid() == parent);
  });
}

} // namespace
} // namespace ctlpool::test

int main(int /*count*/, char** arguments) {
  using namespace ctlpool::test;
  return run_one({{"future", with_a_future},
                  {"throws", that_throws},
                  {"hook", before_a_hook},
                  {"service", of_a_completion_service},
                  {"invoke_any", of_invoke_any},
                  {"timer", of_a_timer},
                  {"periodic", that_is_periodic},
                  {"cancel", during_a_cancel},
                  {"token", while_its_token_is_being_stopped},
                  {"caller_service", of_a_completion_service_on_the_caller},
                  {"caller_batch", of_a_batch_on_the_caller}},
                 arguments);
}
