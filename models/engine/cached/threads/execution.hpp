#pragma once

#include <csetjmp>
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
  /// `on_deep_stack` comes before each operation of a thread whose stack is deep.
  Execution(Threads& threads, Observer& observer, UndoLog& undo, void (*on_deep_stack)(),
            Tracing::ClockOf clock_of)
      : threads_(threads), trailing_(undo), tracing_(observer, clock_of),
        on_deep_stack_(on_deep_stack) {}

  // ---- For the machine

  void restart() { tracing_.restart(mode_.watched); }
  void set_mode(const RunMode& mode) { mode_ = mode; }
  void begin_step(Choices& choices) {
    choices_ = &choices;
    choices.met = 0;
    was_lucky_ = is_excused_ = false;
    effects_ = 0;
  }
  void begin_turn(int slot) {
    shape_.start(!mode_.unreduced && !mode_.unmerged);
    trailing_.begin_turn();
    deep_stack_ = stack_top(slot) - deep_stack_bytes;
  }
  /// Whether the last step rested on something that need never happen.
  [[nodiscard]] bool was_lucky() const { return was_lucky_; }
  /// Whether it had an operation that another thread could notice.
  [[nodiscard]] bool had_effect() const { return effects_ != 0; }
  /// Whether a loop through the last step is no livelock.
  [[nodiscard]] bool is_excused() const { return is_excused_; }
  [[nodiscard]] const std::optional<Halt>& halt() const { return halt_; }
  /// For a fault that is found between steps. An empty one lets the run go on.
  void set_halt(std::optional<Halt> halt) { halt_ = std::move(halt); }
  [[nodiscard]] const Tracing& tracing() const { return tracing_; }

  // ---- For operations

  [[nodiscard]] const RunMode& mode() const { return mode_; }
  /// While the observer peeks, nothing is a step, an access or a lock.
  [[nodiscard]] bool is_peeking() const { return is_peeking_; }
  /// A fault ends only the peek, since that skips locks and may come in the middle of a change. So
  /// does an operation or a choice. What it has written to the heap is put back.
  void peek(void (*look)(void*), void* argument);
  void end_any_peek() {
    if (is_peeking_) [[unlikely]]
      std::longjmp(end_of_peek_, 1); // NOLINT(cert-err52-cpp): as Threads::leave() does
  }
  /// For an atomic or a lock, on which a peek would spin for ever, since no other thread runs.
  void skip_in_peek() {
    constexpr int most_skips = 10'000;
    if (++skipped_in_peek_ > most_skips) end_any_peek();
  }
  void before_write_by_peek(Address start, std::size_t size) { peeked_.save_around(start, size); }

  /// Comes before each operation, and stops the thread if that cannot join the current step.
  template <class Operands = NoOperands>
  void begin(Mover mover, Operation operation, const Operands& operands = {}) {
    end_any_peek();
    if (address_of(ctlpool_top_frame) < deep_stack_) [[unlikely]]
      on_deep_stack_();
    if (!shape_.admits(mover) || (mover == Mover::left && trailing_.any_could_race())) {
      threads_.self().pending = {operation, operands};
      suspend();
    }
    begin_at_once(mover, operation);
  }
  /// For the operation with which a thread starts.
  void begin_at_once(Mover mover, Operation operation) {
    shape_.add(mover);
    if (operation != Operation::yield) ++effects_;
    if (mode_.record != nullptr) [[unlikely]]
      record_move(operation);
  }
  void finish(Operation operation, Address object = 0, Word before = 0, Word after = 0) {
    if (mode_.traced || mode_.keeps_history) [[unlikely]]
      report(operation, object, before, after);
  }
  /// Whether the operation that the thread was stopped at is still its latest.
  [[nodiscard]] bool is_at_first_operation() const { return shape_.has_one_operation(); }

  /// Null before the step has committed.
  [[nodiscard]] TrailingAccesses* trailing() {
    return shape_.is_committed() ? &trailing_ : nullptr;
  }
  TrailingAccesses::Range keep_trailing() { return trailing_.keep(); }
  [[nodiscard]] std::span<const TrailingAccesses::Access>
  trailing_in(TrailingAccesses::Range range) const {
    return trailing_[range];
  }
  [[nodiscard]] std::span<const TrailingAccesses::Access> trailing_of(int slot) const {
    return trailing_[threads_[slot].trailing_accesses];
  }
  [[nodiscard]] bool is_committed() const { return shape_.is_committed(); }
  /// The present operation only reads.
  void note_no_effect() { --effects_; }
  /// It works on a store that is so many before the newest.
  void note_stale_access(int behind);
  void note_lag(const Lag& lag) { tracing_.note_lag(lag); }
  void note_luck() { was_lucky_ = true; }
  void excuse_looping() { is_excused_ = true; }

  /// A number below `count`. The search runs the step again for each.
  int choose(int count);
  /// The same for any count, but a schedule does not hold the answer.
  int choose_unrecorded(int count);
  /// The answer is given, and is recorded as a choice. An unreduced run makes that choice instead.
  bool dictate(bool answer);
  /// Whether the step can go fewer ways than that so far, and has room for further choices.
  [[nodiscard]] bool has_fewer_ways_than(int most) const {
    int ways = 1;
    for (int index = 0; index < choices_->met && ways < most; ++index)
      ways *= choices_->counts[index];
    return ways < most && choices_->met < Choices::capacity / 2;
  }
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
  static constexpr std::size_t deep_stack_bytes = std::size_t{16} << 10U;

  void suspend();
  int next_answer(int count);
  int record_answer(int answer);
  void record_move(Operation operation);
  void report(Operation operation, Address object, Word before, Word after);

  Threads& threads_;
  RunMode mode_;
  StepShape shape_;
  Choices* choices_ = nullptr;
  bool is_peeking_ = false;
  std::optional<Halt> halt_;
  bool was_lucky_ = false;
  bool is_excused_ = false;
  int effects_ = 0;
  TrailingAccesses trailing_;
  Tracing tracing_;
  void (*on_deep_stack_)();
  Address deep_stack_ = 0;
  UndoLog peeked_;
  int skipped_in_peek_ = 0;
  std::jmp_buf end_of_peek_{};
};

} // namespace ctlpool::engine::cached
