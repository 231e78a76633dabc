#include <ctlpool/ctlpool.hpp>

/// It refuses every offer, so the pool grows to its maximum first.
struct ScalingQueue : ctlpool::FifoQueue<> {
  bool offer(ctlpool::Task& /*task*/) override { return false; }
  void force(ctlpool::Task& task) { FifoQueue::offer(task); }
};

int main(int argument_count, char** /*arguments*/) {
  const bool is_corrected = argument_count > 1;

  const auto force = [is_corrected](ctlpool::Task& task, ctlpool::Pool& pool) {
    static_cast<ScalingQueue&>(pool.queue()).force(task);
    if (!is_corrected || pool.statistics().pool_size > 0) return;
    ctlpool::Task starts_a_worker([] {});
    pool.try_execute(starts_a_worker);
  };
  ctlpool::ThreadPoolExecutor updates({
      .core_pool_size = 1, // in place of 0, with the time-out below
      .work_queue = std::make_unique<ScalingQueue>(),
      .rejection_handler = force,
      .allow_core_thread_time_out = true,
  });
  updates.execute([] {});
  updates.submit([] {}).get();
}
