#pragma once

namespace ctlpool::support {

/// While one is armed, the first fault hands control to the debugger, if there is one.
class StopAtFault {
public:
  explicit StopAtFault(bool is_armed) { is_armed_ = is_armed; }
  StopAtFault(const StopAtFault&) = delete;
  StopAtFault& operator=(const StopAtFault&) = delete;
  ~StopAtFault() { is_armed_ = false; }

  static void note_fault() {
    if (is_armed_) stop();
  }

private:
  static inline bool is_armed_ = false;
  static void stop();
};

} // namespace ctlpool::support
