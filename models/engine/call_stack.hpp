#pragma once

#include "engine/engine.hpp"

namespace ctlpool::engine {

/// The caller's return addresses, innermost first. On a fiber it ends at the fiber's first frame;
/// a stack made by hand must start with a return address of 0.
CallStack capture_call_stack();

} // namespace ctlpool::engine
