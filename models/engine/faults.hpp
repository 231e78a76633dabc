#pragma once

#include <exception>
#include <string>

#include "engine/engine.hpp"

namespace ctlpool::engine {

/// What a thread that is blocked in `operation` is doing, for a Party.
constexpr Doing waiting_in(Operation operation) {
  switch (operation) {
  case Operation::lock: return Doing::waits_for_lock;
  case Operation::await: return Doing::waits_for_atomic;
  case Operation::join: return Doing::waits_for_thread;
  case Operation::rest: return Doing::waits_for_rest;
  default: return Doing::waits_on_condition;
  }
}

/// Asks the observer about a state that no thread can leave.
inline Fault judge_hang(Observer& observer) {
  return observer.explain_hang().value_or(
      Fault{.kind = FaultKind::deadlock, .message = "every thread that is left waits forever"});
}

/// Runs a thread's body, and returns the fault if an exception escapes from it.
inline std::optional<Fault> run_guarded(void (*body)(void*), void* argument) {
  try {
    body(argument);
    return std::nullopt;
  } catch (const std::exception& error) {
    return Fault{.kind = FaultKind::crash,
                 .message = std::string("an exception ended a thread: ") + error.what()};
  } catch (...) {
    return Fault{.kind = FaultKind::crash, .message = "an exception ended a thread"};
  }
}

} // namespace ctlpool::engine
