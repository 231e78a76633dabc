#pragma once

#include "engine/cached/base/layout.hpp"

extern "C" void ctlpool_switch_stack(ctlpool::engine::cached::Address* save_to,
                                     ctlpool::engine::cached::Address resume) noexcept;

namespace ctlpool::engine::cached {

/// Lays out a stack so that switching to the result calls `entry`, which must not return.
Address prepare_stack(Address top, void (*entry)());

} // namespace ctlpool::engine::cached
