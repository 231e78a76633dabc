#pragma once

#include <optional>
#include <string>

#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

/// Spells out a path operation by operation. Unlike the path, the result does not depend on what
/// the search had learned. A livelock's schedule goes once round its cycle.
Schedule schedule_of(Stepper& stepper, const Finding& finding);

/// If the path reads from the summary of a history, it may be no real one. Then the search has to
/// start over without those.
void doubt_summaries_on(Stepper& stepper, const Path& path);

struct Replayed {
  std::optional<Halt> halt{};
  std::size_t moves_made = 0;
  std::string timing{}; // in words, readings of the clock that lead there
  std::string misfit{}; // why the next move could not be made, if it could not
};

/// Follows a schedule to its end, to a halt, or to a move that the program cannot make. The
/// observer sees a traced run.
Replayed follow(Stepper& stepper, const Schedule& schedule);

/// Whether a search from the end of the schedule, which must fit, shows that no run can end.
bool ends_in_livelock(Stepper& stepper, const Schedule& schedule);

/// Traces the schedule again, to find the cycle that it ends with and the threads that go round.
Fault livelock_at_the_end_of(Stepper& stepper, const Schedule& schedule);

} // namespace ctlpool::engine::cached
