#pragma once

#include <optional>
#include <vector>

#include "engine/cached/stepping/stepper.hpp"

// What the depth-first searches share.
namespace ctlpool::engine::cached {

/// A path and what it runs into.
struct Finding {
  Path path;
  Halt halt;
};

inline Fault livelock() {
  return {.kind = FaultKind::livelock,
          .message = "threads keep running, but no schedule can end from here"};
}

/// How a stretch of searching ended.
enum class Pause : std::uint8_t { finished, found, out_of_steps };

/// Goes through the transitions out of one state: each runnable thread, with each of its choices.
class Branching {
public:
  Branching(Stepper::Mark mark, ThreadSet threads, int preferred = 0)
      : mark_(mark), untried_(threads), preferred_(preferred) {}

  /// Moves to the next transition, if there is one.
  bool next() {
    if (current_.choices.advance()) return true;
    if (untried_.empty()) return false;
    current_ = {.thread = untried_.first_from(preferred_)};
    untried_.remove(current_.thread);
    return true;
  }

  /// These go back to the state and take the current transition, as their namesakes in Stepper do.
  bool step(Stepper& stepper) {
    stepper.restore(mark_);
    return stepper.step(current_);
  }
  bool advance(Stepper& stepper, Path* log = nullptr) {
    stepper.restore(mark_);
    return stepper.advance(current_, log);
  }

  [[nodiscard]] Transition taken() const { return current_.as_taken(); }
  [[nodiscard]] int thread() const { return current_.thread; }

private:
  Stepper::Mark mark_;
  ThreadSet untried_;
  int preferred_;
  Transition current_;
};

/// The path through a stack of nodes, each of which has a `branching`.
template <class Nodes> Path path_through(const Nodes& nodes) {
  Path path;
  for (const auto& node : nodes) path.push_back(node.branching.taken());
  return path;
}

} // namespace ctlpool::engine::cached
