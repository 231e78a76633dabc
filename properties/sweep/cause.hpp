#pragma once

#include <string>

#include "run/result.hpp"

namespace ctlpool::sweep {

/// What violations of one origin have in common, on one line. For a hang that is the function that
/// last changed the worker count or the queue, and otherwise the message without names or numbers.
std::string cause_of(const trace::Violation& violation);

} // namespace ctlpool::sweep
