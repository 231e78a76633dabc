#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// What every engine is given and what it gives back. Engines know threads, locks and memory, and
// nothing about pools.
namespace ctlpool::engine {

enum class EngineKind : std::uint8_t { cached, relacy_full, relacy_bound, relacy_random, native };
inline constexpr auto engine_names = std::to_array<std::string_view>(
    {"cached", "relacy-full", "relacy-bound", "relacy-random", "native"});

constexpr std::string_view name_of(EngineKind engine) {
  return engine_names.at(static_cast<std::size_t>(engine));
}

inline constexpr int max_threads = 32; // alive at one time
inline constexpr int max_subjects = 32;

/// A subject is whatever the observer records a result for: in a scenario, a task. An outcome is
/// one small value for each; 0 until it is recorded.
using Outcome = std::array<std::uint8_t, max_subjects>;

enum class Operation : std::uint8_t {
  start,
  load,
  store,
  update, // a read-modify-write, or a compare-and-set that succeeded
  failed_update,
  await, // of an atomic's value
  lock,
  try_lock,
  unlock,
  wait,
  wake, // the end of a wait
  notify,
  spawn,
  join,
  rest, // the wait for every other thread to block or end
  yield,
  exit,
  sleep,
  read_clock,
};

inline constexpr auto operation_names = std::to_array<std::string_view>(
    {"start", "load", "store", "update", "failed_update", "await", "lock", "try_lock", "unlock",
     "wait", "wake", "notify", "spawn", "join", "rest", "yield", "exit", "sleep", "read_clock"});

constexpr std::string_view name_of(Operation operation) {
  return operation_names.at(static_cast<std::size_t>(operation));
}

/// Return addresses, innermost first.
using CallStack = std::vector<std::uintptr_t>;

/// About an atomic operation that reads a store which is not the newest, or goes right after it.
struct Lag {
  std::string_view order;
  std::optional<std::size_t> store_event; // its place in the run; none for the first value
  std::string_view store_order;
  std::optional<std::size_t> next_event; // the same for the first store that the operation misses
  std::string_view next_order;
};

/// One operation of a run that is being traced.
struct Event {
  int thread = 0; // a slot, which a later thread may reuse after `exit`
  Operation operation{};
  std::uintptr_t object = 0; // the atomic, mutex or condition; the slot for `spawn`
  std::uint64_t before = 0; // an atomic's value; for `wake`, 0 notified, 1 timed out, 2 interrupted
  std::uint64_t after = 0;
  CallStack stack{};
  std::optional<Lag> lag{};

  /// `after`, for a `yield` at which the rest of a loop's rounds go the way of the last.
  static constexpr std::uint64_t gives_up_a_spin = 1;
};

enum class FaultKind : std::uint8_t {
  observed, // by the observer, through Control::fail
  deadlock,
  livelock,
  data_race,
  use_after_free,
  leak,
  crash,
  uninitialised_read,
  unmodelled, // no fault of the program's, but it gets a trace as one does
};

/// A thread's part in a fault.
enum class Doing : std::uint8_t {
  waits_for_lock,
  waits_for_atomic,
  waits_for_thread,
  waits_for_rest,
  waits_on_condition,
  reads,
  writes,
  reads_atomically,
  writes_atomically,
  allocates,
  frees,
  leaves_scope,
  uses, // what has been freed
  crashes,
  spins, // in a livelock
};

/// A thread that has a part in a fault: one that waits forever, or one side of a race.
struct Party {
  int thread = 0;
  Doing doing{};
  std::optional<int> holder{}; // of the lock that it waits for
  CallStack stack{};
  std::optional<std::size_t> events_before{}; // the place of an access, or where a cycle starts
};

struct Fault {
  FaultKind kind{};
  int code = 0; // the observer's own, for `observed`
  std::string message{};
  std::vector<Party> parties{}; // filled on a traced run
};

/// The engine, as the observer sees it during a run.
class Control {
public:
  /// The running thread's slot, below max_threads. The first thread has slot 0.
  virtual int current_thread() = 0;
  /// Ends this run. It returns only under an engine that cannot stop its threads.
  virtual void fail(int code, const std::function<std::string()>& describe) = 0;
  /// A number below `count`; a search tries each.
  virtual int choose(int count) = 0;
  /// Runs model code that only looks: its locks are skipped and nothing in it is a step.
  virtual void peek(void (*look)(void*), void* argument) = 0;
  /// The same, but a counter that only this reads stays out of the state. So the observer must
  /// keep in its own memory whatever would tell a wrong count from a right one.
  virtual void peek_at_counters(void (*look)(void*), void* argument) { peek(look, argument); }
  /// Runs observer code that allocates, which otherwise could land in the model's own heap.
  virtual void run_as_host(const std::function<void()>& action) { action(); }
  /// Gives a subject's value (1 to 15) in the outcome, once. It is output only: a search that
  /// caches states leaves it out of them, so the observer must not depend on it.
  virtual void record(int subject, std::uint8_t value) = 0;
  /// Says that the heap block at `object` stands for `subject`. If the observer records outcomes,
  /// that is before any second thread starts. If not, a subject may go on to another block.
  virtual void name_subject(int subject, const void* object) = 0;
  /// Observer::memory() now gives more, all of which is zero so far. A note that is zero adds
  /// nothing to a state, so states from before still count.
  virtual void memory_has_grown() {}
  /// Whether a pool has made a stale load on this schedule, and so has its events in another order.
  virtual bool has_a_pool_lagged() { return false; }

  // ---- For an open scenario, which only the cached engine searches

  /// Frees a subject's block, with no check for races.
  virtual void free_subject(const void* /*object*/) {}
  /// Ends this run with no fault and no outcome, and does not return.
  virtual void cut_off() {}
  /// Ends the search at a limit of the observer's, and does not return.
  virtual void give_up(std::string_view /*phrase*/) {}
  /// Whether this step only tries a load on some value, and so may be part of no schedule.
  virtual bool is_trying_a_value() { return false; }

protected:
  Control() = default;
  ~Control() = default;
};

/// The observer's memory, which a search that backtracks saves and restores. All that can change a
/// later verdict is in the first three fields, which count as part of the state; they hold no
/// thread slot and no subject number, because the search treats those as interchangeable.
struct ObserverMemory {
  std::vector<std::span<const std::byte>> whole{};   // each a multiple of 8 bytes
  std::vector<std::span<const std::byte>> threads{}; // each 8 bytes a slot
  std::span<const std::byte> subjects{};             // 4 bytes a subject
  std::span<std::byte> all{};                        // contains the three above
  /// Whether a subject's note can still matter once nothing in the program refers to the subject.
  bool (*is_unfinished)(std::uint32_t note) = nullptr;
  bool has_outcomes = true; // if not, a search need not know which subject is which
};

/// Watches the runs of a program and judges them.
class Observer {
public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  /// Comes before every run from the start. On a `traced` run the engine reports every event.
  virtual void begin_run(Control& control, bool traced) = 0;
  virtual ObserverMemory memory() { return {}; }
  /// Follows an operation at once, before the code after it.
  virtual void on_event(const Event& /*event*/) {}
  /// No thread can go on. The observer may return a fault that says more than "deadlock".
  virtual std::optional<Fault> explain_hang() { return std::nullopt; }
};

/// The first thread's body, from a module that was compiled for the engine that runs it.
struct Program {
  void (*main)(void* argument) = nullptr;
  void* argument = nullptr;
  static constexpr int unlimited = -1; // for the cached engine only
  int spurious_wakeups = 0;            // how many one run may inject
  bool time_outs_are_progress = false; // if not, a state that only a time-out can leave is a hang
  bool mixes_accesses = false;         // it may use one place both atomically and plainly
  /// How long a run may take. A duration in 32 bits of milliseconds wraps after 24.8 days.
  static constexpr int usual_run_days = 24;
  int run_days = usual_run_days;
};

struct Progress {
  std::uint64_t states = 0;
  double seconds = 0;
  std::size_t memory_bytes = 0;
};

/// Which stores an atomic operation may see, under the cached engine.
struct MemoryRules {
  enum class Model : std::uint8_t { rc11, sc };
  static constexpr auto model_names = std::to_array<std::string_view>({"rc11", "sc"});
  /// The most stores that the history of one atomic may need, if `history` does not say.
  static constexpr int cap = 200;

  Model model = Model::rc11;
  std::optional<int> history{}; // accepts that only so many of the newest are tried
};

struct Settings {
  std::optional<double> time_limit_seconds{};
  std::optional<std::size_t> memory_limit_bytes{};
  std::optional<int> bound{};          // preemptions
  std::optional<std::uint64_t> runs{}; // for the engines that sample
  MemoryRules memory{};
  std::uint64_t seed = 0;
  int jobs = 1;
  std::uint64_t steps_before_workers = 30'000; // a smaller search is not worth a fork
  std::uint64_t states_before_memo = 4000;     // nor one smaller than this a memo of its steps
  bool audits_memo = false;                    // each memoised step is run as well, and must agree
  bool has_side_searches = true; // for a shallow fault, and for a trace with no stale load
  bool leaks_pile_up = false;    // without end, so the first that is found ends the search
  const std::atomic<bool>* cancelled = nullptr;       // set by Ctrl-C
  std::function<void(const Progress&)> on_progress{}; // a few times a second
};

/// One operation of a schedule: who performs it, and the answers to the choices that follow it.
struct Move {
  int thread = 0;
  Operation operation{};
  std::vector<int> choices{};
  int behind = 0; // how many stores are newer than the one that it reads, or goes right after
  bool operator==(const Move&) const = default;
};
using Schedule = std::vector<Move>;

/// A phrase for people. It has "{}" where the place in the source belongs, if there is one.
struct Remark {
  std::string phrase;
  CallStack place{};
};

/// What ended a search before it had an answer.
struct Limit {
  enum class Kind : std::uint8_t { time, memory, cancellation, other };

  static Limit of_time() { return {"the time limit", Kind::time}; }
  static Limit of_memory() { return {"the memory limit", Kind::memory}; }

  std::string phrase; // for people; it follows "stopped by"
  Kind kind = Kind::other;
  CallStack place{}; // as for a Remark
};

enum class Coverage : std::uint8_t { every_schedule, as_asked, cut_short };

struct Exploration {
  Coverage coverage = Coverage::cut_short;
  std::optional<Limit> limit{}; // for `cut_short`
  std::uint64_t states = 0;     // runs, under an engine that keeps no states
  std::uint64_t transitions = 0;
  std::vector<Outcome> outcomes{};
  std::optional<Fault> fault{};     // the last run was traced, and ended in it
  Schedule schedule{};              // to the fault, where the engine can replay one
  std::vector<std::string> notes{}; // what the verdict does not cover
  std::optional<Remark> advice{};   // after a limit on time or memory
};

} // namespace ctlpool::engine
