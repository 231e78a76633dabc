#pragma once

#include <cstddef>
#include <functional>

#include "engine/cached/search/branching.hpp"

namespace ctlpool::engine::cached {

/// Replaces the path by one to the same kind of fault with fewer context switches: the fewest of
/// all, unless proving that would take more than a moment or `must_stop` says so.
void shorten(Stepper& stepper, Finding& finding, std::size_t most_bytes,
             const std::function<bool()>& must_stop);

} // namespace ctlpool::engine::cached
