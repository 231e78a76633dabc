#pragma once

#include <optional>
#include <string_view>

#include "engine/cached/base/run_mode.hpp"
#include "engine/cached/base/transition.hpp"
#include "engine/cached/reduce/movers.hpp"
#include "engine/cached/threads/threads.hpp"
#include "engine/cached/threads/tracing.hpp"

namespace ctlpool::engine::cached {

/// The run that is under way, as every operation sees it: where a step ends, how its choices are
/// answered, what is traced, and how it halts.
class Execution {
public:
  Execution(Threads& threads, Observer& observer, std::size_t stack_limit)
      : threads_(threads), tracing_(observer), stack_limit_(stack_limit) {}

  // ---- For the machine

  void restart() { tracing_.restart(mode_.watched); }
  void set_mode(const RunMode& mode) { mode_ = mode; }
  void begin_step(Choices& choices) {
    choices_ = &choices;
    choices.met = 0;
  }
  void begin_turn() { shape_.start(!mode_.unreduced && !mode_.unmerged); }
  [[nodiscard]] const std::optional<Halt>& halt() const { return halt_; }
  /// For a fault that is found between steps. An empty one lets the run go on.
  void set_halt(std::optional<Halt> halt) { halt_ = std::move(halt); }
  [[nodiscard]] const Tracing& tracing() const { return tracing_; }

  // ---- For operations

  [[nodiscard]] const RunMode& mode() const { return mode_; }
  /// While the observer peeks, nothing is a step, an access or a lock.
  [[nodiscard]] bool is_peeking() const { return is_peeking_; }
  void set_peeking(bool on) { is_peeking_ = on; }

  /// Comes before each operation, and stops the thread if that cannot join the current step.
  template <class Operands = NoOperands>
  void begin(Mover mover, Operation operation, const Operands& operands = {}) {
    if (!shape_.admits(mover)) {
      threads_.self().pending = {operation, operands};
      suspend();
    }
    begin_at_once(mover, operation);
  }
  /// For the operation with which a thread starts.
  void begin_at_once(Mover mover, Operation operation) {
    shape_.add(mover);
    if (mode_.record != nullptr) [[unlikely]]
      record_move(operation);
  }
  void finish(Operation operation, Address object = 0, Word before = 0, Word after = 0) {
    if (mode_.traced || mode_.keeps_history) [[unlikely]]
      report(operation, object, before, after);
  }
  /// Whether the operation that the thread was stopped at is still its latest.
  [[nodiscard]] bool is_at_first_operation() const { return shape_.has_one_operation(); }

  /// A number below `count`. The search runs the step again for each.
  int choose(int count);
  /// A step has room for few choices, so an operation that only chooses starts a new one in time.
  [[nodiscard]] Mover mover_for_a_choice() const {
    return choices_->met < Choices::capacity / 2 ? Mover::both : Mover::right;
  }

  void note_access(Address start, std::size_t size, Doing doing) {
    if (mode_.watched != 0) [[unlikely]]
      tracing_.note_access(threads_.current(), start, size, doing);
  }
  /// Adds a value to the running thread's history.
  void remember(Word value);

  /// These halt the run from model code, or from a signal that model code raised.
  [[noreturn]] void fail(FaultKind kind, std::string_view message, Address address = 0);
  [[noreturn]] void reach_limit(std::string_view phrase, Limit::Kind kind = Limit::Kind::other);
  [[noreturn]] void stop(Halt halt);

private:
  void suspend();
  void record_move(Operation operation);
  void report(Operation operation, Address object, Word before, Word after);

  Threads& threads_;
  RunMode mode_;
  StepShape shape_;
  Choices* choices_ = nullptr;
  bool is_peeking_ = false;
  std::optional<Halt> halt_;
  Tracing tracing_;
  std::size_t stack_limit_;
};

} // namespace ctlpool::engine::cached
