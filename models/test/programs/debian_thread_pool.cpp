// Drivers for Debian's libthread-pool-dev.

#include <thread_pool/thread_pool.hpp>

#include "cases.h"

using thread_pool::ThreadPool;

CASE(result_comes_back) { // verified
  ThreadPool pool(1);
  assert(pool.Submit([](int half) { return 2 * half; }, 21).get() == 42);
}

void run_two_tasks(std::size_t workers) {
  std::atomic<int> ran = 0;
  {
    ThreadPool pool(workers);
    pool.Submit([&] { ++ran; });
    pool.Submit([&] { ++ran; });
  }
  assert(ran == 2);
}
CASE(destructor_runs_queued_tasks) { // verified
  run_two_tasks(1);
}
// Submit() tries 42 times for each worker's lock, and each try is a state.
CASE(two_workers_run_them_too) { // bounded --bound 3
  run_two_tasks(2);
}

// A worker sleeps on its own queue only, so it misses a task in that of a busy worker.
CASE(idle_worker_misses_a_task) { // no-deadlock
  ThreadPool pool(2);
  pool.Submit([&] { pool.Submit([] {}).get(); }).get();
}
