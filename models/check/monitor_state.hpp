#pragma once

#include <array>
#include <cstdint>

#include "check/errand.hpp"
#include "check/line.hpp"
#include "check/pool/notes.hpp"
#include "ctlpool/task.hpp"
#include "engine/notes.hpp"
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
  std::array<std::uint8_t, scenario::hook_names.size()> throws_left{};
  std::uint8_t ticks_that_matter_to_steps = 0; // one past the last deadline of a timed step
  std::uint8_t errors_owed = 0;                // to the uncaught-exception handler
  /// Tasks that workers have begun and the pool has not counted. The counts themselves are in no
  /// state, so this tells a state with a wrong total from one with the right total.
  std::int8_t uncounted_tasks = 0;
  std::uint8_t setters_under_way = 0;
  bool setters_overlap : 1 = false;
  bool lacked_a_thread : 1 = false;
  std::uint8_t unused : 6 = 0;
};

/// What the bounds of an open scenario count. A count that no bound asks for stays 0.
struct alignas(8) OpenNote {
  std::uint8_t workers_alive = 0;
  std::uint8_t tasks_made = 0;
  std::uint8_t calls = 0;
  std::array<std::uint8_t, 5> unused{};
};

struct alignas(8) ThreadNote {
  bool is_client = false;
  scenario::Activity activity = scenario::Activity::nothing_special;
  Errand errand{};
  /// What its present call has done: the workers that it has started, 1 if it has cancelled or
  /// removed its task, or 2 if it has cancelled it with an interrupt.
  std::uint8_t deeds = 0;
  bool saw_no_room : 1 = false; // for a core worker, in its present prestart
  bool task_threw : 1 = false;  // and no future has caught that
  bool task_is_vetoed : 1 = false;
  bool ran_on_shutdown : 1 = false;
  bool is_roused : 1 = false; // from the wait of a timed step
  std::uint16_t unused : 11 = 0;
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
  std::int8_t offered = -1; // to before_execute
  std::int8_t next_in_batch = 0;
  std::int8_t end_of_batch = 0;
  std::int8_t main_lock_depth = 0; // only an extended model counts it
  bool after_execute_has_error = false;
  bool has_yet_to_read_ctl = false; // for `submitting`, whose note may later be another thread's
};

/// A thread in a timed wait of an extended model.
struct Sleeper {
  static constexpr int soon = -1; // a keep-alive time, which may run out at any moment

  void* mutex = nullptr;
  void* condition = nullptr;
  int until = 0; // a tick, or `soon`
  bool was_roused = false;
  // For a wait in a timed step, as opposed to one of the pool's own.
  bool is_recursive = false;
  void* is_released = nullptr; // an atomic flag

  [[nodiscard]] bool is_the_pools() const { return mutex != nullptr && is_released == nullptr; }
};

/// What the statistics should show, on the path that has led to a state.
struct Tally {
  std::int32_t tasks_begun = 0;
  std::int16_t least_largest = 0; // the most workers that were surely in the pool at once
  std::int16_t most_largest = 0;  // and that can have been
};

/// The tasks that are made of kinds, by slot.
struct Instances {
  std::array<const void*, scenario::max_tasks> addresses{};
  std::array<std::uint8_t, scenario::max_tasks> kinds{};
  /// By its callable, its future, and a client that will go back to it.
  std::array<std::uint8_t, scenario::max_tasks> holds{};
  std::int8_t next_in_batch = 0;
};

struct MonitorState {
  PoolNotes pool{};
  RunNote run{};
  engine::ThreadNotes<ThreadNote> threads{};
  engine::SubjectNotes<TaskNote> tasks{};
  engine::StackNotes<ThreadContext> contexts{};
  // By running task: what its thread was submitting when it began, since a task may submit too.
  std::array<std::int8_t, scenario::max_tasks> outer_submissions{};
  Line line{};
  Tally tally{};
  // Of the tasks that `never` names. It is part of the state, and those tasks are not renamed.
  std::array<scenario::Fate, scenario::max_tasks> barred_fates{};
  // The heap and the stacks hold the same as the rest. Only an open scenario has the two after
  // `ids`, and only an extended model has sleepers.
  std::array<TaskId, scenario::max_tasks> ids{};
  OpenNote open{};
  Instances instances{};
  engine::StackNotes<Sleeper> sleepers{};
};

static_assert(sizeof(RunNote) == 16 && sizeof(ThreadNote) == 8 && sizeof(TaskNote) == 4);
static_assert(sizeof(OpenNote) == 8);
static_assert(scenario::max_runs < 8, "TaskNote::runs has three bits");
static_assert(scenario::max_tasks == engine::max_subjects);

} // namespace ctlpool::check
