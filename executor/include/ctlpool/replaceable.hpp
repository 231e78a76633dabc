#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace ctlpool::detail {

/// A function that may be replaced while other threads are inside it: Java's volatile reference.
/// Until the first replacement, a call costs one load.
template <class Shim, class Function> class Replaceable {
public:
  explicit Replaceable(Function first) : first_(std::move(first)) {}

  template <class... Arguments> auto operator()(Arguments&&... arguments) {
    if (!replaced_.load()) return first_(std::forward<Arguments>(arguments)...);
    return (*latest())(std::forward<Arguments>(arguments)...);
  }

  Function get() { return replaced_.load() ? *latest() : first_; }

  void set(Function next) {
    auto swapped = std::make_shared<const Function>(std::move(next));
    const std::lock_guard lock(mutex_); // released before the old function is destroyed
    latest_.swap(swapped);
    replaced_.store(true);
  }

private:
  std::shared_ptr<const Function> latest() {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

  const Function first_;
  typename Shim::template Atomic<bool> replaced_{false};
  typename Shim::Mutex mutex_;
  std::shared_ptr<const Function> latest_; // under mutex_
};

} // namespace ctlpool::detail
