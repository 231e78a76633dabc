#pragma once

#include <vector>

#include "trace/trace.hpp"

namespace ctlpool::trace {

/// Adds the lines of source around each frame.
void add_excerpts(const std::vector<SourceFrame>& frames, Excerpts& excerpts);

} // namespace ctlpool::trace
