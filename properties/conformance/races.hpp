#pragma once

#include <span>

#include "properties/conformance/judge.hpp"
#include "properties/conformance/ports.hpp"

namespace ctlpool::conformance {

/// Level 2: runs each scenario `runs` times, with threads that race freely.
Finding run_freely(Ports& ports, std::span<const Race> races, int runs);

/// Level 3: runs each scenario one thread at a time, from pause to pause, on up to `schedules`
/// schedules. Those with the fewest forced switches come first.
Finding force_schedules(Ports& ports, std::span<const Race> races, int schedules);

} // namespace ctlpool::conformance
