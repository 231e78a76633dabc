#pragma once

#include <functional>
#include <vector>

#include <sys/types.h>

namespace ctlpool::engine::cached {

/// Forked copies of this process that search beside it. The model lives at a fixed address, so
/// searchers cannot be threads. None outlives this object, or this process.
class Crew {
public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { dismiss(); }

  /// Runs `work(1)` to `work(count)`, each in a process that ends when it returns.
  void hire(int count, const std::function<void(int)>& work);
  void dismiss();
  /// Waits for the members to end by themselves. Returns false if one was lost.
  bool wait();
  [[nodiscard]] bool empty() const { return members_.empty(); }
  /// Whether a member was killed or has crashed. It may have left shared memory in any state.
  bool has_lost_a_member();

private:
  std::vector<pid_t> members_;
};

} // namespace ctlpool::engine::cached
