#pragma once

#include <utility>

namespace ctlpool::engine::cached {

/// Whether model code is running, as opposed to the engine's or the observer's. While it is,
/// operator new serves the model's heap, and a crash is the model's.
inline bool model_code_runs = false;

/// Engine or observer code that runs on a model thread's stack, and allocates from the real heap.
class HostScope {
public:
  HostScope() : was_model_code_(std::exchange(model_code_runs, false)) {}
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope() { model_code_runs = was_model_code_; }

private:
  bool was_model_code_;
};

} // namespace ctlpool::engine::cached
