#include <cassert>
#include <ctlpool/ctlpool.hpp>

int main(int argument_count, char** /*arguments*/) {
  const bool is_corrected = argument_count > 1;

  // In Java this is the queue's put(), which waits until a worker takes the task.
  const auto hand_over = [is_corrected](ctlpool::Task& task, ctlpool::Pool& pool) {
    if (pool.is_shutdown()) throw ctlpool::RejectedExecution();
    while (!pool.queue().offer(task)) {
      if (is_corrected && pool.is_shutdown()) throw ctlpool::RejectedExecution();
      std::this_thread::yield();
    }
  };

  int persisted = 0;
  int accepted = 0;
  ctlpool::ThreadPoolExecutor persister(
      {.work_queue = ctlpool::synchronous_queue(), .rejection_handler = hand_over});
  const std::jthread stopper([&] { persister.shutdown(); });
  try {
    for (; accepted < 2; ++accepted) persister.execute([&] { ++persisted; });
  } catch (const ctlpool::RejectedExecution&) {
  }
  persister.await_termination();
  assert(persisted == accepted);
}
