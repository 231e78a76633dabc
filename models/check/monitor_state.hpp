#pragma once

#include <array>
#include <cstdint>

#include "ctlpool/ctl.hpp"
#include "ctlpool/task.hpp"
#include "engine/engine.hpp"
#include "scenario/activity.hpp"
#include "scenario/scenario.hpp"

// All that the monitor remembers: a note on the pool, on each thread and on each task. They are
// part of every state, so each forgets what no later verdict can depend on, and none has a bit of
// padding.
namespace ctlpool::check {

/// The loosest settings that a thread can have read. 255 stands for any larger size.
struct Bounds {
  std::uint8_t floor = 0;   // time-outs may take the count this low
  std::uint8_t ceiling = 0; // and increments this high
};

struct alignas(8) PoolNote {
  Ctl ctl = Ctl::running;
  Bounds bounds{};
  std::uint8_t setters_under_way = 0;
  std::uint8_t start_failures_left = 0;
  bool stop_has_returned = false;
  bool terminated_hook_ran = false;
  bool is_watched = false;
  std::uint8_t unused = 0;
  std::int32_t tick = 0; // what the clock of an extended model shows
};

enum class Role : std::uint8_t { none, client, worker };

/// Where a worker is around a task.
enum class Phase : std::uint8_t { between_tasks, before_task, in_task, after_task };

struct alignas(8) ThreadNote {
  Role role = Role::none;
  scenario::Activity activity = scenario::Activity::nothing_special;
  Phase phase = Phase::between_tasks;
  std::uint8_t reservations = 0; // places in the count for threads that it has yet to start
  Bounds bounds{};
  bool is_counted : 1 = false; // it has a place of its own
  bool was_killed : 1 = false; // by an exception
  bool saw_interrupt : 1 = false;
  bool interrupted_itself : 1 = false;
  std::uint8_t unused : 4 = 0;
  std::uint8_t prestarted = 0; // workers, by its present call of prestart_all
};

enum class Stage : std::uint8_t {
  unsubmitted,
  submitting, // execute has not looked at ctl yet
  submitted,
  too_late, // submitted to a pool that was already shut down
  running,
  settled,
};

enum class Refusal : std::uint8_t { none, quiet, thrown };

enum class Promise : std::uint8_t {
  none,
  pending,
  completing,
  returned,
  threw,
  abandoned,
  cancelled
};

/// Why the run that a worker has begun must not reach the task's own code.
enum class Bar : std::uint8_t { none, cancel, shutdown };

/// A timer that is later than this counts as this late.
inline constexpr int most_ticks_late = 127;

struct alignas(4) TaskNote {
  Stage stage = Stage::unsubmitted;
  Refusal refusal : 2 = Refusal::none;
  Promise future : 3 = Promise::none;
  bool may_be_interrupted : 1 = false; // by a cancel

  // Only an extended model uses the rest.
  bool is_owed : 1 = false; // by the completion service
  bool has_time : 1 = false;
  std::int8_t ticks_left = 0; // until it is due, or until its blocked producer may give up
  std::uint8_t runs : 3 = 0;  // that have ended
  Bar bar : 2 = Bar::none;
  bool is_accepted : 1 = false;
  bool was_seen_queued : 1 = false;
  bool jumped_the_queue : 1 = false;

  void forget_time() {
    has_time = false;
    ticks_left = 0;
  }

  /// Whether the run would break a property if it ended now.
  [[nodiscard]] bool is_unfinished() const {
    return (stage != Stage::unsubmitted && stage != Stage::settled) || future == Promise::pending ||
           future == Promise::completing || is_owed;
  }
};

/// Which tasks a thread is dealing with. Its stack holds the same, so the state need not.
struct ThreadContext {
  std::int8_t submitting = -1;
  std::int8_t running = -1; // as a worker
  std::int8_t target = -1;  // of its activity
  std::int8_t timing = -1;  // whose time starts when it next reads the clock
};

/// A thread in a timed wait of an extended model.
struct Sleeper {
  static constexpr int soon = -1; // a keep-alive time, which may run out at any moment

  void* mutex = nullptr;
  void* condition = nullptr;
  int until = 0; // a tick, or `soon`
  bool was_roused = false;
};

struct MonitorState {
  PoolNote pool{};
  std::array<ThreadNote, engine::max_threads> threads{};
  std::array<TaskNote, scenario::max_tasks> tasks{};
  std::array<ThreadContext, engine::max_threads> contexts{};
  // By running task: what its thread was submitting when it began, since a task may submit too.
  std::array<std::int8_t, scenario::max_tasks> outer_submissions{};
  // Only an extended model uses the rest, and its heap and stacks hold the same.
  std::array<TaskId, scenario::max_tasks> ids{};
  std::array<Sleeper, engine::max_threads> sleepers{};
};

static_assert(sizeof(PoolNote) == 16 && sizeof(ThreadNote) == 8 && sizeof(TaskNote) == 4);
static_assert(scenario::max_runs < 8, "TaskNote::runs has three bits");
static_assert(scenario::max_tasks == engine::max_subjects);

} // namespace ctlpool::check
