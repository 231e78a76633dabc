#pragma once

#include <array>
#include <cstdint>

#include "check/errand.hpp"
#include "check/line.hpp"
#include "check/pool/notes.hpp"
#include "ctlpool/task.hpp"
#include "engine/engine.hpp"
#include "scenario/activity.hpp"
#include "scenario/scenario.hpp"

// All that the monitor remembers: the pool's notes, and one on the run, on each thread and on each
// task. They are part of every state, so each forgets what no later verdict can depend on, and none
// has a bit of padding.
namespace ctlpool::check {

struct alignas(8) RunNote {
  std::int32_t tick = 0; // what the clock of an extended model shows
  std::uint8_t start_failures_left = 0;
  std::uint8_t handed_over = 0; // to a synchronous queue, and not yet taken
  std::array<std::uint8_t, 2> unused{};
};

struct alignas(8) ThreadNote {
  bool is_client = false;
  scenario::Activity activity = scenario::Activity::nothing_special;
  std::uint8_t prestarted = 0; // workers, by its present call of prestart_all
  Errand errand{};
  std::array<std::uint8_t, 2> unused{};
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
  PoolNotes pool{};
  RunNote run{};
  std::array<ThreadNote, engine::max_threads> threads{};
  std::array<TaskNote, scenario::max_tasks> tasks{};
  std::array<ThreadContext, engine::max_threads> contexts{};
  // By running task: what its thread was submitting when it began, since a task may submit too.
  std::array<std::int8_t, scenario::max_tasks> outer_submissions{};
  Line line{};
  // Only an extended model uses the rest, and its heap and stacks hold the same.
  std::array<TaskId, scenario::max_tasks> ids{};
  std::array<Sleeper, engine::max_threads> sleepers{};
};

static_assert(sizeof(RunNote) == 8 && sizeof(ThreadNote) == 8 && sizeof(TaskNote) == 4);
static_assert(scenario::max_runs < 8, "TaskNote::runs has three bits");
static_assert(scenario::max_tasks == engine::max_subjects);

} // namespace ctlpool::check
