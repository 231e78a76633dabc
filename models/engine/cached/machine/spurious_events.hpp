#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// What may happen for no reason: a wait ends, or an attempt fails. A schedule has a budget of
/// them.
class SpuriousEvents : Part {
public:
  using Part::Part;

  void restart() {
    undo_.save(left_);
    left_ = static_cast<Word>(program_.spurious_wakeups);
  }
  [[nodiscard]] Word left() const { return left_; }
  void spend() {
    undo_.save(left_);
    --left_;
  }

  /// Whether the running thread's attempt fails.
  bool fails() {
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    if (left_ == 0 || execution_.choose(2) == 0) return false;
    spend();
    return true;
  }

private:
  Word left_ = 0;
};

} // namespace ctlpool::engine::cached
