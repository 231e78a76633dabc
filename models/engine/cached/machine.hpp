#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/cached/abi/abi.hpp"
#include "engine/cached/facts.hpp"
#include "engine/cached/footprint.hpp"
#include "engine/cached/heap.hpp"
#include "engine/cached/race_detector.hpp"
#include "engine/cached/thread.hpp"
#include "engine/cached/undo_log.hpp"
#include "engine/engine.hpp"

namespace ctlpool::engine::cached {

/// Why a run cannot go on: the program's fault, or a limit of the engine.
struct Halt {
  std::optional<Fault> fault{};
  std::string_view limit{};
  Address address = 0; // of a race, or of the block that was freed or leaked
};

struct RunMode {
  /// Every operation is a step and every access is checked, so the run does not depend on facts.
  bool unreduced = false;
  bool traced = false;
  bool keeps_history = false; // these two tell more states apart, for the audit
  bool keeps_addresses = false;
  Address watched = 0;        // the accesses to this word are kept, to show both sides of a race
  Schedule* record = nullptr; // receives every operation
};

/// How an operation commutes with the operations of other threads, after Lipton. A step is
/// [one `right`] [one `neither`] [any number of `left`], with `both` anywhere.
enum class Mover : std::uint8_t { both, right, left, neither };

/// Runs an instrumented program a step at a time, and takes steps back.
class Machine final : public Control {
public:
  using Mark = UndoLog::Mark;

  Machine(const Program& program, Observer& observer, Facts& facts, UndoLog& undo,
          RaceDetector& races);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// The machine whose code is running.
  static Machine& active() { return *active_; }
  /// Whether model code is running, as opposed to the engine's or the observer's.
  static bool in_model() { return in_model_; }

  // ---- For searches

  /// Goes back to before the first thread's first step.
  void reset(const RunMode& mode = {});
  /// For the steps that follow. The observer is not told, so `traced` must stay as it is.
  void set_mode(const RunMode& mode);
  /// Returns false if the run halted. Notes the choices that it met in `transition`.
  bool step(Transition& transition);
  /// The threads that can take a step. If there are none, the run has ended or has halted.
  ThreadSet runnable();
  [[nodiscard]] bool halted() const { return halt_.has_value(); }
  [[nodiscard]] const Halt& halt() const { return halt_.value(); }

  /// Only a settled state may be returned to, unless no later one is fingerprinted.
  [[nodiscard]] Mark mark() const { return undo_.mark(); }
  void restore(Mark mark);
  /// Brings the summaries of blocks and threads up to date.
  void settle();

  /// If the thread is about to load an atomic at a fixed address: what that holds.
  [[nodiscard]] std::optional<Word> value_awaiting_load(int slot) const;
  /// Tries that load with any value, and takes it back. Returns a hash of the thread at its next
  /// operation, unless it touches more than its own stack on the way. The machine must be settled.
  std::optional<Word> result_of_load(int slot, Word value);
  [[nodiscard]] Word observer_note(int slot) const;

  /// The plain memory that the last step touched and that no single guard protects.
  [[nodiscard]] const Footprint& footprint() const { return footprint_; }
  /// What the last step added to the outcome.
  [[nodiscard]] const std::optional<Outcome>& recorded() const { return recorded_; }

  [[nodiscard]] const Heap& heap() const { return heap_; }
  [[nodiscard]] ThreadSet alive() const { return world_.alive; }
  [[nodiscard]] const Thread& thread(int slot) const { return threads_[slot]; }
  [[nodiscard]] Node& node_of(int slot) { return threads_[slot].node; }
  /// The edges of all nodes. At least `edge_padding` more may be read past the end.
  [[nodiscard]] std::span<Node* const> edges() const { return {edges_.data(), world_.edge_count}; }
  static constexpr std::size_t edge_padding = 4;
  [[nodiscard]] std::span<const Node* const> subjects() const {
    return {subjects_.data(), world_.subject_count};
  }
  [[nodiscard]] int spurious_wakeups_left() const { return world_.spurious_wakeups; }
  [[nodiscard]] const ObserverMemory& observer_memory() const { return observer_memory_; }
  [[nodiscard]] const Facts& facts() const { return facts_; }

  // ---- For the observer

  int current_thread() override { return current_; }
  void fail(int code, const std::function<std::string()>& describe) override;
  int choose(int count) override;
  void peek(void (*look)(void*), void* argument) override;
  void run_as_host(const std::function<void()>& action) override;
  void record(int subject, std::uint8_t value) override;
  void name_subject(int subject, const void* object) override;

  // ---- For model code, through abi.hpp: memory (memory_operations.cpp)

  enum class Use : std::uint8_t { read, blind_read, write };
  void access(Address address, std::size_t size, Use use) {
    if (in_heap(address)) access_heap(address, size, use);
    else if (watches_stacks_ || !in_stack_of(current_, address))
      access_outside_heap(address, size, use);
  }
  void accumulate(Address address, std::size_t size);
  [[nodiscard]] bool is_observed(Address address) const;
  void before_opaque_call(bool only_exceptions);
  void* allocate(std::size_t size, std::size_t alignment, bool by_library = false);
  void free(Address address);
  Word atomic(Address address, Word operand, Word expected, AtomicAccess access);
  void await(Address address, std::size_t size, Word value);
  void set_scaffolding(bool on);

  // ---- Locks and threads (thread_operations.cpp)

  void lock(Address mutex, bool recursive);
  bool try_lock(Address mutex, bool recursive);
  void unlock(Address mutex);
  WakeReason wait(Address condition, Address mutex, bool timed, Address flag);
  void notify(Address condition, bool all);
  void spawn(void (*body)(void*), void* argument, Address group);
  void join(Address group);
  void rest();
  void retire_group(Address group);
  Thread& self() { return threads_[current_]; }

  // ---- For whole programs (program_operations.cpp and clock.cpp)

  void add_global(Address address, std::size_t size, std::size_t alignment);
  void end_scope(Address address, std::size_t size);
  void fence(bool acquires, bool releases) { races_.fence(current_, acquires, releases); }
  void learn(Habit habit) { facts_.learn(habit); }
  void yield();
  int choose_freely(int count);
  bool has_waiters(Address condition) const { return !waiters_on(condition).empty(); }
  bool fails_spuriously();
  bool sleep_on(Address address, std::size_t size, Word value, bool timed);
  void wake_sleepers(Address address, bool all);
  [[noreturn]] void end_process(bool looks_for_leaks);
  void pass_time(Address clock);
  Word read_clock(Address clock);
  /// The first blocks of the heap, which hold the global variables.
  [[nodiscard]] std::span<Block> globals() const { return heap_.blocks().first(world_.globals); }
  [[nodiscard]] const RaceDetector& races() const { return races_; }

  /// Halts the run from model code, or from a signal that model code raised.
  [[noreturn]] void abort_run(FaultKind kind, std::string_view message, Address address = 0);
  [[noreturn]] void reach_limit(std::string_view limit);

private:
  /// What a step may change besides memory and threads.
  struct alignas(word_size) World {
    ThreadSet alive;
    std::uint32_t edge_count = 0;
    std::uint8_t subject_count = 0;
    std::uint8_t spurious_wakeups = 0;
    std::int8_t last_to_exit = 0;
    BlockKind next_block = BlockKind::pinned;
    bool ended_by_exit = false;
    std::uint32_t globals = 0;
  };

  enum class Readiness : std::uint8_t { blocked, may_wake, may_time_out, ready };

  /// Whether the order of an atomic operation among other threads' operations can matter.
  enum class Exposure : std::uint8_t { private_to_thread, unobserved, shared };

  /// An access that a traced run has kept.
  struct Sighting {
    Address start;
    std::size_t size;
    bool writes;
    Party party;
  };

  static void thread_main();
  void create_thread(int slot, void (*body)(void*), void* argument, Address group);
  void run(int slot);
  void suspend();
  [[noreturn]] void leave();

  /// Stops the thread if the operation cannot join the current step.
  void begin(Mover mover, const Request& request) {
    const bool joins =
        mover == Mover::both || mover == Mover::left || (mover == Mover::neither && may_commit_);
    if (!joins || ++merged_ > most_merged_) {
      self().pending = request;
      suspend();
    }
    if (mover == Mover::left || mover == Mover::neither) may_commit_ = false;
    if (mode_.record != nullptr) [[unlikely]]
      record_move(request.operation);
  }
  void finish(Operation operation, Address object, Word before = 0, Word after = 0) {
    if (mode_.traced || mode_.keeps_history) [[unlikely]]
      report({.thread = current_,
              .operation = operation,
              .object = object,
              .before = before,
              .after = after});
  }
  void record_move(Operation operation);
  void report(const Event& event);
  void remember(Word value);

  [[nodiscard]] Readiness readiness(int slot) const;
  [[nodiscard]] ThreadSet members_of(Address group) const;
  [[nodiscard]] ThreadSet waiters_on(Address condition) const;
  [[nodiscard]] std::uint8_t own_reasons_to_wake(const Thread& waiter) const;
  [[nodiscard]] Mover unless_locks_are_probed(Mover mover) const;
  [[nodiscard]] std::optional<int> holder_of(Address mutex) const;
  void take(Address mutex);
  void give_up(Address mutex);
  std::uint8_t guard_of(Address mutex);
  WakeReason choose_reason(std::uint8_t reasons);
  void wake_waiters(Address condition, bool all);
  /// Stands in for the mutex of a wait that has none.
  static constexpr Word no_mutex = 0;

  /// Fails the run unless the bytes are alive. Null for a stack.
  Block* require_alive(Address address, std::size_t size) {
    Block* const block = heap_.find(address);
    if (block != nullptr && block->holds(address, size)) [[likely]]
      return block;
    require_on_a_stack(address);
    return nullptr;
  }
  void require_on_a_stack(Address address);

  void before_write(Block* block, Address address, std::size_t size);
  void access_heap(Address address, std::size_t size, Use use);
  void access_outside_heap(Address address, std::size_t size, Use use);
  Exposure exposure_of(Address address, AtomicAccess access);
  void check_word(Address word, Word mask, bool writes, std::uint32_t memory_class);
  void check_atomic(const Block* block, Address address, std::size_t size, bool writes,
                    Exposure exposure);
  [[noreturn]] void report_race(Address word);
  [[nodiscard]] bool is_sink(Address address) const;
  void observe(WordFacts& facts, Word mask);
  [[nodiscard]] bool is_alone() const;
  void note_sighting(Address address, std::size_t size, bool writes, Doing verb);
  void release(Address object);

  class Summariser;
  void summarise(Block& block);
  void summarise(int slot);
  [[nodiscard]] std::vector<Party> waiting_threads() const;
  [[nodiscard]] std::vector<Party> parties_to(FaultKind kind) const;
  void declare_hang();
  void check_for_leaks();
  void report_leak(const Block& block);
  void look_for_lost_blocks();
  void for_each_word_of_threads(const std::function<void(Word)>& visit);
  [[nodiscard]] std::optional<Word> newest_timestamp();
  void set_clock(Address clock, Word era);

  static inline Machine* active_ = nullptr;
  static inline bool in_model_ = false;
  friend class HostScope;

  const Program& program_;
  Observer& observer_;
  Facts& facts_;
  UndoLog& undo_;
  RaceDetector& races_;
  Heap heap_;
  ObserverMemory observer_memory_;
  RunMode mode_;
  int most_merged_ = 0;
  bool checks_every_access_ = false;
  bool watches_stacks_ = false;

  World world_;
  std::array<Thread, max_threads> threads_{};
  std::vector<Node*> edges_ = std::vector<Node*>(64); // of every summary along the current schedule
  std::array<const Node*, max_subjects> subjects_{};
  ThreadSet unsettled_;

  Address engine_stack_ = 0;
  int current_ = 0;
  ThreadSet unstarted_;
  Choices* choices_ = nullptr;
  int merged_ = 0;
  bool may_commit_ = false;
  bool peeking_ = false;
  bool loads_early_ = false;
  bool touched_shared_memory_ = false;
  Footprint footprint_;
  std::optional<Outcome> recorded_;
  std::optional<Halt> halt_;
  std::vector<Sighting> sightings_;
  std::size_t events_reported_ = 0;
  std::array<CallStack, max_threads> stopped_at_; // on a traced run
};

/// Sets up a machine inside Relacy, with clocks as wide as the facts ask for, and runs `use`.
void with_machine(const Program& program, Observer& observer, Facts& facts,
                  const std::function<void(Machine&)>& use);

/// Engine or observer code that runs on a model thread's stack, and allocates from the real heap.
class HostScope {
public:
  HostScope() : was_in_model_(std::exchange(Machine::in_model_, false)) {}
  HostScope(const HostScope&) = delete;
  HostScope& operator=(const HostScope&) = delete;
  ~HostScope() { Machine::in_model_ = was_in_model_; }

private:
  bool was_in_model_;
};

} // namespace ctlpool::engine::cached
