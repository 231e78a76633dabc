#pragma once

#include <atomic>
#include <csignal>
#include <exception>
#include <string>

namespace ctlpool::support {

/// While one exists, Ctrl-C and SIGTERM are counted and do not end the program.
class StopRequests {
public:
  StopRequests() = default;
  StopRequests(const StopRequests&) = delete;
  StopRequests& operator=(const StopRequests&) = delete;
  ~StopRequests() {
    std::signal(SIGINT, on_interrupt_);
    std::signal(SIGTERM, on_terminate_);
    count_ = 0;
  }

  [[nodiscard]] static int count() { return count_; }
  [[nodiscard]] static std::string cause() { return last_ == SIGINT ? "Ctrl-C" : "SIGTERM"; }

private:
  static inline std::atomic<int> count_;
  static inline std::atomic<int> last_;
  static void note(int signal) {
    last_ = signal;
    ++count_;
  }

  sighandler_t on_interrupt_ = std::signal(SIGINT, note);
  sighandler_t on_terminate_ = std::signal(SIGTERM, note);
};

/// Work was given up at such a request. It is no std::runtime_error, which would blame the input.
struct Stopped : std::exception {
  std::string cause = StopRequests::cause();
};

} // namespace ctlpool::support
