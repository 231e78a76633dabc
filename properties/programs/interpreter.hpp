#pragma once

#include <optional>

#include "properties/programs/verdict.hpp"

namespace ctlpool::oracle {

/// Visits every state, one operation at a time. It shares no code and no reduction with the
/// checker. Returns nothing if the program is too large or has no defined meaning.
std::optional<Verdict> interpret(const Program& program, Route route);

} // namespace ctlpool::oracle
