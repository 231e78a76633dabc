#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "properties/protocol/departure.hpp"
#include "properties/sequential/command.hpp"

namespace ctlpool::sequential {

enum class RunState : std::uint8_t { running, shutdown, stop, terminated };

/// What the port holds for a task once `execute` or `submit` has returned.
enum class Handle : std::uint8_t { unused, refused, id, future };

/// A future's result. A task that was not submitted stays `pending`.
enum class Result : std::uint8_t { pending, value, exception, cancelled, abandoned };

struct TaskState {
  Handle handle = Handle::unused;
  bool submitted = false;
  Result result = Result::pending;
  int waiters = 0;
  auto operator<=>(const TaskState&) const = default;
};

/// A thread that is inside a task.
struct Busy {
  int task = 0;
  bool stands_in = false; // its worker has died, and no other could be started
  auto operator<=>(const Busy&) const = default;
};

inline constexpr int never = std::numeric_limits<int>::max();

/// A pool at rest: every worker is inside a task or waits for one.
struct PoolState {
  explicit PoolState(const conformance::NewPool& pool)
      : core(pool.core), max(pool.max), keep_alive(pool.keep_alive),
        core_timeout(pool.core_timeout), policy(pool.policy) {}

  int core;
  int max;
  int keep_alive;
  bool core_timeout;
  scenario::Policy policy;
  RunState run_state = RunState::running;
  std::vector<Busy> busy;
  std::vector<int> idle; // each worker's time left, or `never`; ascending
  std::vector<int> queue;
  std::array<TaskState, task_count> tasks{};
  int termination_waiters = 0;
  int factory_calls = 0;
  int largest = 0;
  int completed = 0;
  auto operator<=>(const PoolState&) const = default;
};

struct Transition {
  PoolState state;
  conformance::Rest rest{};
  conformance::Departures met{}; // the places on the way at which the JDK would differ
  bool chose_worker = false;     // another idle worker could have had the task
};

/// Runs the command until the pool is at rest again, as the JDK does for each bit of `as_jdk`. If
/// an idle worker is needed, the one at index `worker` is used. Returns nothing if the command is
/// out of place, or if its result depends on the schedule.
std::optional<Transition> advance(const Setup& setup, const PoolState& state,
                                  const Command& command, conformance::Departures as_jdk,
                                  std::size_t worker);

/// What a port reports of the state, without events.
conformance::Rest observe(const PoolState& state);

} // namespace ctlpool::sequential
