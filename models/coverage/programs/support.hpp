#pragma once

#include <cstdlib>
#include <exception>

#include "ctlpool/executor.hpp"
#include "engine/cached/abi/shim.hpp"

namespace ctlpool::coverage {

using Shim = engine::cached::CachedShim;
using Executor = BasicThreadPoolExecutor<Shim>;
using Options = BasicOptions<Shim>;
using Counter = Shim::Atomic<int>;

inline constexpr Duration no_time = std::chrono::seconds(0);
inline constexpr Duration some_time = std::chrono::seconds(1); // may run out at any step

struct Failure : std::exception {};

/// A failure is a violation of no-crash, with its trace. It prints nothing, since the search also
/// tries loads on values that they need never have, and takes those steps back.
inline void expect(bool holds) {
  if (!holds) std::abort();
}

template <class Error, class Action> bool throws(Action action) {
  try {
    action();
    return false;
  } catch (const Error&) {
    return true;
  }
}

inline void wait_for_interrupt() {
  expect(throws<Interrupted>([] { this_thread::sleep_for<Shim>(forever); }));
}

inline auto counting_errors(Counter& errors) {
  return [&errors](const std::exception_ptr& /*error*/) { errors.add(1); };
}

inline std::unique_ptr<Shim::Thread> no_thread(Task /*body*/) { return nullptr; }

} // namespace ctlpool::coverage
