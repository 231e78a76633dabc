#pragma once

#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// Tells endless recursion, which is the program's fault, from deep recursion, which may only meet
/// the checker's limit. It is endless if a thread comes to the same operation again, deeper down,
/// with the same frames repeated beneath it, and nothing else in the program has changed.
class Recursion : Part {
public:
  using Part::Part;

  /// Comes before each operation of a thread whose stack is deep.
  void check();

private:
  /// An earlier operation to compare with. It moves on after ever longer stretches (Brent).
  struct Landmark {
    Word surroundings = 0;
    const Frame* top_frame = nullptr;
    Word visits = 0;
    Word deepest = 0; // of all visits
  };

  [[nodiscard]] Word hash_surroundings() const;
  [[nodiscard]] bool repeats(const Frame* earlier_top) const;

  Landmark landmark_;
};

} // namespace ctlpool::engine::cached
