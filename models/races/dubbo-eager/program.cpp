#include <ctlpool/ctlpool.hpp>

/// While the pool may grow and all its workers are busy, it refuses, so that a worker is started.
struct EagerQueue : ctlpool::FifoQueue<> {
  bool offer(ctlpool::Task& task) override {
    const int workers = pool->statistics().pool_size;
    const bool should_grow = under_way >= workers && workers < pool->maximum_pool_size();
    return !should_grow && offer_anyway(task);
  }
  bool offer_anyway(ctlpool::Task& task) { return FifoQueue::offer(task); }

  ctlpool::Pool* pool = nullptr;
  std::atomic<int> under_way = 0;
};

int main(int argument_count, char** /*arguments*/) {
  const bool is_corrected = argument_count > 1;
  auto owned_queue = std::make_unique<EagerQueue>();
  EagerQueue& queue = *owned_queue;

  // Another producer may have started the last worker since the queue refused.
  const auto retry = [&](ctlpool::Task& task, ctlpool::Pool& pool) {
    const ctlpool::TaskId id = task.id();
    const bool is_queued = !pool.is_shutdown() && queue.offer_anyway(task);
    if (!is_queued || (is_corrected && pool.is_shutdown() && pool.remove(id))) --queue.under_way;
  };
  ctlpool::ThreadPoolExecutor server({
      .work_queue = std::move(owned_queue),
      .rejection_handler = retry,
      .after_execute = [&](const auto& /*task*/, const auto& /*error*/) { --queue.under_way; },
  });
  queue.pool = &server.pool();

  const auto request = [&] {
    ++queue.under_way;
    server.execute([] {});
  };
  const std::jthread client(request);
  request();
  server.shutdown();
}
