#pragma once

#include <mutex>

#include "ctlpool/this_thread.hpp"

namespace ctlpool::scenario {

/// Opens once, and for good.
template <class Shim> class Gate {
public:
  void open() {
    const std::lock_guard lock(mutex_);
    is_open_ = true;
    opened_.notify_all();
  }
  void wait() {
    std::unique_lock lock(mutex_);
    this_thread::wait_until<Shim>(opened_, lock, Shim::deadline_after(forever),
                                  [this] { return is_open_; });
  }

private:
  typename Shim::Mutex mutex_;
  typename Shim::Condition opened_;
  bool is_open_ = false;
};

} // namespace ctlpool::scenario
