#pragma once

#include <string>

#include "check/result.hpp"

namespace ctlpool::report {

/// The property, what went wrong, and the steps that lead there, for a terminal.
std::string trace_text(const check::Violation& violation);

} // namespace ctlpool::report
