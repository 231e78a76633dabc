#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// What may happen for no reason: a wait ends, or an attempt fails. A schedule may have any number
/// of them, or a budget.
class SpuriousEvents : Part {
public:
  using Part::Part;

  void restart() {
    undo_.save(tally_);
    tally_ = {.left = program_.spurious_wakeups};
  }
  void begin_step(int thread) {
    unbudgeted_in_step_ = 0;
    if (tally_.in_a_row == 0 || thread == tally_.thread) return;
    undo_.save(tally_);
    tally_.in_a_row = 0;
  }

  [[nodiscard]] Word share_of_state() const {
    return static_cast<Word>(tally_.left) * 2 + (tally_.has_left_a_futex ? 1 : 0);
  }
  [[nodiscard]] bool can_happen() const { return tally_.left != 0; }
  [[nodiscard]] bool are_unlimited() const { return tally_.left == Program::unlimited; }

  /// How many the last step had, unless they came out of a budget.
  [[nodiscard]] int unbudgeted_in_step() const { return unbudgeted_in_step_; }

  void note_one(bool leaves_a_futex = false) {
    execution_.note_luck();
    undo_.save(tally_);
    tally_.thread = static_cast<std::int8_t>(threads_.current());
    tally_.has_left_a_futex |= leaves_a_futex;
    unbudgeted_in_step_ += are_unlimited() ? 1 : 0;
    if (!are_unlimited()) --tally_.left;
    else if (++tally_.in_a_row > most_in_a_row)
      execution_.reach_limit("spurious wake-ups or failures that the program keeps counting; "
                             "give them a limit with --spurious-wakeups");
  }

  /// Whether one of them on this schedule ended a wait on a futex that no stray wake-up can reach.
  [[nodiscard]] bool has_left_a_futex() const { return tally_.has_left_a_futex; }

  /// Whether the running thread's attempt fails.
  bool fails() {
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    const bool fails = can_happen() && execution_.choose(2) == 1;
    if (fails) note_one();
    execution_.finish(Operation::yield);
    return fails;
  }

private:
  /// A search that gets this far has not come back to a known state on the way.
  static constexpr int most_in_a_row = 200;

  struct alignas(word_size) Tally {
    int left = 0;
    std::int8_t thread = 0; // of the latest
    bool has_left_a_futex = false;
    std::int16_t in_a_row = 0;
  };

  Tally tally_;
  int unbudgeted_in_step_ = 0;
};

} // namespace ctlpool::engine::cached
