#pragma once

#include "engine/cached/cached.hpp"
#include "engine/cached/stepping/stepper.hpp"

namespace ctlpool::engine::cached {

/// A second, plain search over the same steps. It counts only if no assumption is refuted
/// meanwhile.
Audit audit(Stepper& stepper, Identity identity);

} // namespace ctlpool::engine::cached
