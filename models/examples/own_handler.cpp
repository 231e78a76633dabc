// A rejection handler that waits for room in the queue.
//
//   ctlpool check own_handler.cpp                   violated: an accepted task never runs
//   ctlpool check own_handler.cpp -- -DPUT_RIGHT    verified

#include <cassert>
#include <ctlpool/ctlpool.hpp>

void wait_for_room(ctlpool::Task& task, ctlpool::Pool& pool) {
#ifdef PUT_RIGHT
  // A pool that has shut down rejects tasks too, and may have no worker left to serve its queue.
  while (!pool.try_execute(task)) {
    if (pool.is_shutdown()) throw ctlpool::RejectedExecution();
    std::this_thread::yield();
  }
#else
  while (!pool.queue().offer(task)) std::this_thread::yield();
#endif
}

int main() {
  bool ran = false;
  bool rejected = false;
  ctlpool::ThreadPoolExecutor pool(
      {.work_queue = ctlpool::array_queue(1), .rejection_handler = wait_for_room});
  std::thread closer([&] { pool.shutdown(); });
  try {
    pool.execute([&] { ran = true; });
  } catch (const ctlpool::RejectedExecution&) {
    rejected = true;
  }
  closer.join();
  pool.close();
  assert(ran != rejected);
}
