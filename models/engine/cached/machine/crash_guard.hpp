#pragma once

namespace ctlpool::engine::cached {

/// From now on a fatal signal or std::terminate in model code halts the run, not the process.
void guard_against_crashes();

} // namespace ctlpool::engine::cached
