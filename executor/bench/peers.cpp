#include <asio/packaged_task.hpp>
#include <asio/post.hpp>
#include <asio/thread_pool.hpp>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <memory>

#include "workloads.hpp"

namespace ctlpool::bench {
namespace {

class AsioPool {
public:
  explicit AsioPool(Load load) : pool_(load.workers) {}

  template <class F> void execute(F function) { asio::post(pool_, function); }
  template <class F> std::future<int> submit(F function) {
    return asio::post(pool_, std::packaged_task<int()>(function));
  }
  void close() { pool_.join(); }

private:
  asio::thread_pool pool_;
};

class TbbArena {
public:
  explicit TbbArena(Load load)
      : allowed_(tbb::global_control::max_allowed_parallelism, load.workers + 1),
        arena_(load.workers, 0) {}

  template <class F> void execute(F function) { arena_.enqueue(function); }
  template <class F> std::future<int> submit(F function) {
    const auto task = std::make_shared<std::packaged_task<int()>>(function);
    std::future<int> future = task->get_future();
    arena_.enqueue([task] { (*task)(); });
    return future;
  }

private:
  tbb::global_control allowed_;
  tbb::task_arena arena_;
};

/// An arena cannot be waited for, so each worker counts its tasks, on a cache line of its own.
class ClosableArena {
public:
  explicit ClosableArena(Load load)
      : expected_(load.operations), done_(std::max(2, load.workers)), arena_(load) {}

  template <class F> void execute(F function) {
    arena_.execute([this, function] {
      function();
      std::atomic<int>& done = done_[tbb::this_task_arena::current_thread_index()].tasks;
      done.store(done.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    });
  }
  void close() {
    while (done() < expected_) std::this_thread::sleep_for(std::chrono::microseconds(200));
  }

private:
  struct alignas(128) Count {
    std::atomic<int> tasks{0};
  };

  [[nodiscard]] int done() const {
    int sum = 0;
    for (const Count& count : done_) sum += count.tasks.load();
    return sum;
  }

  int expected_;
  std::vector<Count> done_; // an arena has at least two slots
  TbbArena arena_;
};

template <class Pool> Pool make(Load load) { return Pool(load); }

} // namespace

const Peer asio_pool = peer_of<make<AsioPool>>;
const Peer tbb_arena = peer_of<make<TbbArena>, make<ClosableArena>>;

} // namespace ctlpool::bench
