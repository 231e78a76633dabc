#pragma once

#include <utility>

namespace ctlpool::detail {

/// Runs an action at the end of its scope, unless it is released first. It is for what must be
/// undone when a thread is cancelled: `catch (...)` aborts on that inside another handler.
template <class Action> class ScopeExit {
public:
  explicit ScopeExit(Action action) : action_(std::move(action)) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() {
    if (!is_released_) action_();
  }

  void release() { is_released_ = true; }

private:
  Action action_;
  bool is_released_ = false;
};

} // namespace ctlpool::detail
