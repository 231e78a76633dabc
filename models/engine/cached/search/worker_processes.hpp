#pragma once

#include <functional>
#include <vector>

#include <sys/types.h>

namespace ctlpool::engine::cached {

/// Forked copies of this process that search beside it. The model lives at a fixed address, so
/// searchers cannot be threads. None outlives this object, or this process.
class WorkerProcesses {
public:
  WorkerProcesses() = default;
  WorkerProcesses(const WorkerProcesses&) = delete;
  WorkerProcesses& operator=(const WorkerProcesses&) = delete;
  ~WorkerProcesses() { stop(); }

  /// Runs `work(1)` to `work(count)`, each in a process that ends when it returns.
  void start(int count, const std::function<void(int)>& work);
  void stop();
  /// Waits for them to end by themselves. Returns false if one was lost.
  bool wait();
  [[nodiscard]] bool empty() const { return processes_.empty(); }
  /// Whether one was killed or has crashed. It may have left shared memory in any state.
  bool has_lost_one();

private:
  std::vector<pid_t> processes_;
};

} // namespace ctlpool::engine::cached
