#pragma once

#include <string>

#include "check/result.hpp"

namespace ctlpool::sweep {

/// What violations of one origin have in common, on one line: the property, the message without
/// its names and numbers, and the function that last changed the count or the queue.
std::string cause_of(const check::Violation& violation);

} // namespace ctlpool::sweep
