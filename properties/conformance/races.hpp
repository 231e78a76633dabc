#pragma once

#include <cstdint>
#include <span>

#include "properties/conformance/judge.hpp"
#include "properties/conformance/port.hpp"

namespace ctlpool::conformance {

/// Level 2: runs each scenario `runs` times, with threads that race freely.
Finding run_freely(Port& port, std::span<const Race> races, int runs, std::uint64_t seed);

/// Level 3: runs each scenario one thread at a time, from pause to pause, on up to `schedules`
/// schedules. Those with the fewest forced switches come first.
Finding force_schedules(Port& port, std::span<const Race> races, int schedules, std::uint64_t seed);

} // namespace ctlpool::conformance
