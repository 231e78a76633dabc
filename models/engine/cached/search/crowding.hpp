#pragma once

#include <optional>

#include "engine/cached/stepping/stepper.hpp"

namespace ctlpool::engine::cached {

/// For a search that did not finish: the variable or the loop that takes the most values in a few
/// random runs. That is usually what makes most of the states.
std::optional<Remark> find_crowding(Stepper& stepper);

} // namespace ctlpool::engine::cached
