#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// What the standards and the machine leave open, for a program's runtime.
class Environment : Part {
public:
  using Part::Part;

  /// A number below `count`. The search tries each.
  int choose(int count) {
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    const int answer = execution_.choose(count);
    execution_.finish(Operation::yield);
    return answer;
  }

  /// The same, but chosen once a run, for a setting that has more values than can be tried.
  int sample(int count, const char* gap) {
    assumptions_.note_gap({gap, ""});
    execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
    if (sample_ == none) {
      undo_.save(sample_);
      sample_ = static_cast<Word>(execution_.choose(count));
    }
    execution_.finish(Operation::yield);
    return static_cast<int>(sample_);
  }

  [[nodiscard]] Word share_of_state() const { return sample_; }

private:
  static constexpr Word none = ~Word{0};
  Word sample_ = none;
};

} // namespace ctlpool::engine::cached
