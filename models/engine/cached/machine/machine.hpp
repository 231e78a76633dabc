#pragma once

#include "engine/cached/machine/atomics.hpp"
#include "engine/cached/machine/clock.hpp"
#include "engine/cached/machine/environment.hpp"
#include "engine/cached/machine/lifecycle.hpp"
#include "engine/cached/machine/observation.hpp"
#include "engine/cached/machine/recursion.hpp"
#include "engine/cached/machine/visitors.hpp"

namespace ctlpool::engine::cached {

/// Runs an instrumented program a step at a time, and takes steps back. The work is done by its
/// parts, each of which keeps its own state and saves it in the one undo log before a change.
class Machine {
public:
  using Mark = UndoLog::Mark;

  Machine(const Program& program, Observer& observer, Assumptions& assumptions);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// The model's memory is at a fixed address, so there is one machine at a time.
  static Machine& active() { return *active_; }
  static bool is_peeking() { return active_ != nullptr && active_->execution.is_peeking(); }

  /// Goes back to before the first thread's first step.
  void reset(const RunMode& mode);
  /// For the steps that follow. The observer is not told, so `traced` must stay as it is.
  void set_mode(const RunMode& mode);
  /// Returns false if the run halted. Notes the choices that it met in `transition`.
  bool step(Transition& transition);
  void restore(Mark mark);
  /// Whether states that differ only in addresses count as two.
  [[nodiscard]] bool keeps_addresses() const { return keeps_addresses_; }

  const Program& program;
  Assumptions& assumptions;
  UndoLog undo;
  Reach reach;
  Threads threads{undo, reach};
  Execution execution;
  Memory memory{program, execution, threads, assumptions, undo};

  Outlook outlook{surroundings()};
  StaleAccesses stale{surroundings(), outlook};
  SpinRounds rounds{surroundings()};
  Atomics atomics{surroundings(), stale, rounds};
  Mutexes mutexes{surroundings()};
  SpuriousEvents spurious{surroundings()};
  Conditions conditions{surroundings(), mutexes, spurious};
  Lifecycle lifecycle{surroundings(), [] { active().lifecycle.run_thread(); }};
  Visitors visitors{surroundings()};
  Environment environment{surroundings()};
  Recursion recursion{surroundings()};
  Clock clock{surroundings(), outlook};
  Scheduler scheduler;
  Observation observation;

private:
  Part::Surroundings surroundings() {
    return {program, undo, assumptions, threads, execution, memory};
  }
  void give_turn(int slot);

  static inline Machine* active_ = nullptr;
  Observer& observer_;
  bool keeps_addresses_ = false;
};

} // namespace ctlpool::engine::cached
