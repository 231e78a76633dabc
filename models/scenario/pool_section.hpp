#pragma once

#include "scenario/fields.hpp"
#include "scenario/scenario.hpp"

namespace ctlpool::scenario {

/// Reads [pool]. Throws InputError.
PoolSettings read_pool(const Field& table);

} // namespace ctlpool::scenario
