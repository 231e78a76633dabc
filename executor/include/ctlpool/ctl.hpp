#pragma once

#include <cstdint>
#include <string_view>

namespace ctlpool {

inline constexpr int count_bits = 29;
inline constexpr int count_mask = (1 << count_bits) - 1;

/// The run state (top 3 bits) and the worker count (low 29 bits) in one word, so that a single
/// compare-and-set can change one on the condition that the other has not moved.
///
///   state       takes tasks  runs the queue  is left
///   running     yes          yes             by shutdown() or shutdown_now()
///   shutdown    no           yes             by shutdown_now(), or with no worker and no task
///   stop        no           no              with no worker
///   tidying     no           no              when the terminated hook returns
///   terminated  no           no              never
///
/// The state only grows, and each name below is that state with a count of 0. So `c >= Ctl::stop`
/// tests the state whatever the count. The count includes slots that are reserved for a thread
/// that has not started yet.
enum class Ctl : std::int32_t {
  running = -(1 << count_bits),
  shutdown = 0,
  stop = 1 << count_bits,
  tidying = 2 << count_bits,
  terminated = 3 << count_bits,
};

constexpr Ctl run_state_of(Ctl c) { return Ctl{static_cast<std::int32_t>(c) & ~count_mask}; }
constexpr int worker_count_of(Ctl c) { return static_cast<std::int32_t>(c) & count_mask; }
constexpr Ctl ctl_of(Ctl state, int count) { return Ctl{static_cast<std::int32_t>(state) | count}; }
constexpr Ctl plus_workers(Ctl c, int change) { return Ctl{static_cast<std::int32_t>(c) + change}; }
constexpr bool is_running(Ctl c) { return c < Ctl::shutdown; }

constexpr std::string_view run_state_name(Ctl c) {
  switch (run_state_of(c)) {
  case Ctl::running: return "RUNNING";
  case Ctl::shutdown: return "SHUTDOWN";
  case Ctl::stop: return "STOP";
  case Ctl::tidying: return "TIDYING";
  case Ctl::terminated: return "TERMINATED";
  }
  return "INVALID";
}

static_assert(ctl_of(Ctl::running, count_mask) < Ctl::shutdown);
static_assert(ctl_of(Ctl::shutdown, count_mask) < Ctl::stop);
static_assert(ctl_of(Ctl::stop, count_mask) < Ctl::tidying);
static_assert(ctl_of(Ctl::tidying, count_mask) < Ctl::terminated);

} // namespace ctlpool
