#pragma once

#include "engine/cached/base/visits.hpp"
#include "engine/cached/machine/part.hpp"

namespace ctlpool::engine::cached {

/// Counts the calls that are under way in an object, at no cost in states. Visits commute with each
/// other. A beginning that could come on either side of the wait is a data race, so it needs no
/// step. An end only lets the wait go on, as an unlock does, so it is a left mover.
class Visitors : Part {
public:
  using Part::Part;

  void begin(Visits& visits);
  void end(Visits& visits);
  void await(Visits& visits);

private:
  void add(Visits& visits, int change);
};

} // namespace ctlpool::engine::cached
