#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <cxxabi.h>

#include "engine/engine.hpp"
#include "engine/relacy/host.hpp"
#include "engine/relacy/relacy.hpp"
#include "engine/relacy/shadow_memory.hpp"

namespace ctlpool::engine::relacy {

inline constexpr int most_operations = 20'000; // in one run
inline constexpr int most_time_outs = 12;      // in one run, while something else could happen

using Clock = rl::sync_var<slot_count>; // carries "happens before" from one thread to another
using Slots = std::uint32_t;            // one bit a slot

/// The C++ runtime keeps its exceptions in flight for the whole thread, and so for all fibers.
/// This sets them aside while other fibers run.
class OwnExceptions {
public:
  OwnExceptions() {
    std::memcpy(saved_.data(), globals(), saved_.size());
    std::memset(globals(), 0, saved_.size());
  }
  OwnExceptions(const OwnExceptions&) = delete;
  OwnExceptions& operator=(const OwnExceptions&) = delete;
  ~OwnExceptions() { std::memcpy(globals(), saved_.data(), saved_.size()); }

private:
  static void* globals() { return abi::__cxa_get_globals(); }
  std::array<std::byte, sizeof(void*) + sizeof(unsigned)> saved_{}; // caught list, uncaught count
};

/// The object behind a host::Handle. Relacy's parts need their context to be destroyed, and a run
/// that fails outlives it, so they are ended by hand.
struct Cell {
  const host::Handle* handle = nullptr; // null once destroyed

  rl::atomic<host::Word>* atomic = nullptr; // in `storage`
  const void* site = nullptr;               // that constructed the atomic
  bool constant = false;                    // no run has written an atomic from that site

  rl::var_data* plain = nullptr;

  rl::generic_mutex_data* mutex = nullptr;
  bool recursive = false;
  int holder = -1;

  int count = 0;                 // a mutex's depth, or a group's threads that have not ended
  std::unique_ptr<Clock> ends{}; // of a group's threads

  alignas(rl::atomic<host::Word>) std::array<std::byte, sizeof(rl::atomic<host::Word>)> storage{};
};

/// What a thread does next. A thread whose next operation would block is not offered to the
/// scheduler, so no schedule is spent on finding that out.
struct Next {
  Operation operation = Operation::start;
  const Cell* cell = nullptr; // the atomic, mutex or group
  host::Word wanted = 0;
  // For `wake`, which also takes the mutex back:
  const Cell* condition = nullptr;
  const Cell* interrupt_flag = nullptr;
  bool timed = false;
  bool notified = false;
};

/// Starting, and taking a lock, commute with all that others do afterwards. So the operation that
/// follows may share their step.
enum class Merge : std::uint8_t { none, unless_it_can_block, unless_blocked };

struct Slot {
  bool alive = false;
  Next next{};
  Merge merge = Merge::none;
  int locks_held = 0;
  host::Time clock = 0;
  Cell* group = nullptr;
  ThreadBody body{};
  CallStack stack{}; // of `next`, on a traced run
};

/// The threads that the scheduler may pick.
struct Candidates {
  Slots ready = 0;
  Slots sleepers = 0; // could time out or wake spuriously
};

/// Why a run was given up.
struct Abandoned {
  std::optional<Fault> fault{};
  std::optional<Limit> limit{};
  bool start_over = false; // an atomic that was taken for a constant has been written
};

/// Runs a program on Relacy's fibers, again and again. There is one at a time.
class Runner final : public Control {
public:
  Runner(const Program& program, Observer& observer);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner();
  static Runner& active() { return *active_; }
  /// Null outside a search, and while the observer peeks: what it reads is no access of a thread's.
  static ShadowMemory* watched_memory() {
    return active_ != nullptr && !active_->peeking_ ? &active_->memory_ : nullptr;
  }

  // ---- For the search

  /// The body of each of Relacy's threads. It returns only in slot 0, after a complete run.
  void serve(int slot);
  void trace_from_now() { traced_ = true; }
  [[nodiscard]] const Candidates& candidates() const { return candidates_; }
  Abandoned take_abandoned() { return std::exchange(abandoned_, {}); }
  [[nodiscard]] const std::set<Outcome>& outcomes() const { return outcomes_; }
  [[nodiscard]] std::uint64_t steps() const { return steps_; }
  [[nodiscard]] bool withheld_a_time_out() const { return withheld_a_time_out_; }
  [[nodiscard]] bool reused_a_slot() const { return reused_a_slot_; }

  // ---- For the observer

  int current_thread() override { return rl::ctx().current_thread(); }
  void fail(int code, const std::function<std::string()>& describe) override;
  int choose(int count) override;
  void peek(void (*look)(void*), void* argument) override;
  void record(int subject, std::uint8_t value) override { outcome_.at(subject) = value; }
  void name_subject(int /*subject*/, const void* /*object*/) override {}

  // ---- For the operations in host.cpp

  Slot& self() { return slots_.at(current_thread()); }
  std::array<Slot, slot_count>& slots() { return slots_; }
  [[nodiscard]] bool peeking() const { return peeking_; }
  TaskId unique_id() { return TaskId{++last_id_}; }

  std::uint32_t create(const host::Handle& handle);
  void destroy(const host::Handle& handle);
  /// Ends the run if the handle has been destroyed.
  Cell& cell_of(const host::Handle& handle);
  [[nodiscard]] bool is_written(const void* site) const { return written_sites_.contains(site); }
  void before_write(const Cell& cell);

  /// Lets other threads run, and returns once the scheduler has picked this one to do `next`.
  void step(const Next& next);
  /// Counts an operation that needs no step.
  void count_operation();
  /// Why the wait that the scheduler has just ended is over.
  Wake wake_reason();
  int spawn(ThreadBody body, Cell& group);
  [[noreturn]] void abandon(Abandoned why);
  void report(Operation operation, std::uintptr_t object, host::Word before = 0,
              host::Word after = 0);

private:
  void run_first_thread();
  void run_thread(void (*body)(void*), void* argument);
  int take_slot();
  void switch_threads();
  static bool is_ready(const Next& next);
  [[nodiscard]] Candidates find_candidates();
  [[noreturn]] void used_after_free();
  [[nodiscard]] std::vector<Party> waiting_threads() const;
  [[noreturn]] void hang();

  static inline Runner* active_ = nullptr;

  const Program& program_;
  Observer& observer_;
  std::vector<Bytes> static_data_; // of the module that holds the program
  bool traced_ = false;
  std::set<const void*> written_sites_;
  std::set<Outcome> outcomes_;
  std::uint64_t steps_ = 0;
  bool withheld_a_time_out_ = false;
  bool reused_a_slot_ = false;
  Abandoned abandoned_;

  // The current run.
  ShadowMemory memory_{[this](Fault fault) { abandon({std::move(fault)}); }};
  std::array<Slot, slot_count> slots_{};
  std::array<Clock, slot_count> starts_;
  int slots_used_ = 0;
  std::deque<Cell> cells_; // none is used twice in a run
  std::uint32_t cells_used_ = 0;
  int cells_alive_ = 0;
  Candidates candidates_;
  bool may_time_out_ = true;
  Outcome outcome_{};
  bool peeking_ = false;
  int operations_ = 0;
  int time_outs_ = 0;
  int spurious_wakeups_ = 0;
  std::uint64_t last_id_ = 0;
};

/// A load or store of the running thread's, on plain memory.
inline void note_access(Bytes bytes, Doing doing) {
  if (ShadowMemory* const memory = Runner::watched_memory()) memory->access(bytes, doing);
}

} // namespace ctlpool::engine::relacy
