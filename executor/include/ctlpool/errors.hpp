#pragma once

#include <cstdio>
#include <exception>

namespace ctlpool {

/// The abort policy refused a task.
struct RejectedExecution : std::exception {
  [[nodiscard]] const char* what() const noexcept override {
    return "task rejected: the pool is shut down, full, or cannot start a thread";
  }
};

/// A blocking call ended because its thread was interrupted. The interrupt flag is clear again.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// The future has no result because it was cancelled.
struct Cancelled : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "the task was cancelled"; }
};

/// The future has no result because its task was destroyed before it ran, or its thread ended.
struct Abandoned : Cancelled {
  [[nodiscard]] const char* what() const noexcept override {
    return "the task was discarded, removed or dropped before it ran, or its thread was ended";
  }
};

struct TimedOut : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "timed out"; }
};

/// What a `catch (...)` has caught. A platform may end a thread by unwinding its stack, as
/// pthread_exit and pthread_cancel do. That is no C++ exception and must not be stopped, so it
/// goes on from here.
inline std::exception_ptr caught_exception() {
  if (std::exception_ptr error = std::current_exception()) return error;
  throw;
}

/// The default handler for an exception that has no caller to go to.
inline void print_uncaught(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    std::fprintf(stderr, "ctlpool: uncaught exception: %s\n", known.what());
  } catch (...) {
    std::fputs("ctlpool: uncaught exception of unknown type\n", stderr);
  }
}

} // namespace ctlpool
