#pragma once

#include "engine/cached/base/undo_log.hpp"
#include "engine/cached/threads/execution.hpp"

namespace ctlpool::engine::cached {

/// The one allocation of a schedule that may fail. The pass numbers the places that handle a
/// failure, from 1: see pass/allocation_failures.hpp.
class AllocationFailure {
public:
  AllocationFailure(Execution& execution, UndoLog& undo) : execution_(execution), undo_(undo) {}

  /// Whether this allocation is the one. The search tries both answers.
  bool happens(std::uint32_t handler) {
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    const bool fails = handler_ == none && execution_.choose(2) == 1;
    if (fails) {
      execution_.note_luck(); // it is no way out of a livelock
      set(handler);
    }
    execution_.finish(Operation::yield);
    return fails;
  }

  /// 0 while no allocation has failed.
  [[nodiscard]] Word handler() const { return handler_; }
  /// Whether the program may still stop for lack of memory.
  [[nodiscard]] bool excuses_stopping() const { return handler_ != none && handler_ != handled; }
  void note_handled() { set(handled); }

private:
  static constexpr Word none = 0;
  static constexpr Word handled = ~Word{0};

  void set(Word handler) {
    undo_.save(handler_);
    handler_ = handler;
  }

  Execution& execution_;
  UndoLog& undo_;
  Word handler_ = none;
};

} // namespace ctlpool::engine::cached
