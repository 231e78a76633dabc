// shutdown() against shutdown_now(), on a pool with two tasks running and one queued.
//
// shutdown() disturbs nobody: it only turns new tasks away. shutdown_now() interrupts the running
// tasks and hands back the queued ones. Neither can end a task that does not want to end.

#include <atomic>
#include <chrono>
#include <cstdio>
#include <latch>

#include <ctlpool/ctlpool.hpp>

using namespace std::chrono_literals;

namespace {

/// Works in rounds until its job is done or, if it is obedient, until it is interrupted.
struct Looper {
  void operator()() {
    started.count_down();
    while (!job_done) {
      try {
        ctlpool::this_thread::sleep_for(1ms);
      } catch (const ctlpool::Interrupted&) {
        interrupted = true;
        if (obedient) return;
      }
    }
  }

  bool obedient;
  std::latch started{1};
  std::atomic<bool> interrupted = false;
  std::atomic<bool> job_done = false;
};

void demonstrate(bool now) {
  Looper obedient{.obedient = true};
  Looper stubborn{.obedient = false};
  ctlpool::ThreadPoolExecutor pool({.core_pool_size = 2,
                                    .maximum_pool_size = 5,
                                    .keep_alive_time = 10s,
                                    .work_queue = ctlpool::array_queue(2)});
  const auto obedient_end = pool.submit(std::ref(obedient));
  pool.execute(std::ref(stubborn));
  const auto queued = pool.submit([] {});
  obedient.started.wait();
  stubborn.started.wait();

  if (now) {
    std::printf("shutdown_now() hands back %zu task\n", pool.shutdown_now().size());
    obedient_end.wait();
    while (!stubborn.interrupted) std::this_thread::yield();
  } else {
    pool.shutdown();
    std::puts("shutdown() keeps the queue");
  }
  const bool terminated = pool.await_termination(20ms);
  std::printf("  the obedient task %s\n", obedient_end.is_done() ? "has ended" : "runs on");
  std::printf("  the stubborn task %s\n",
              stubborn.interrupted ? "ignores its interrupt" : "runs on");
  std::printf("  the pool %s\n", terminated ? "has terminated" : "cannot terminate");

  obedient.job_done = stubborn.job_done = true;
  pool.close();
  std::printf("  once both are done: the queued task %s, and the pool is %s\n",
              queued.is_cancelled() ? "never ran" : "has run", pool.to_string().c_str());
}

} // namespace

int main() {
  demonstrate(/*now=*/false);
  demonstrate(/*now=*/true);
}
