#pragma once

#include <cstdint>

// For a thread that has asked for a stack of its own size. It gets the usual one all the same.
extern "C" {

/// For the running thread. The caller keeps the size in the state.
void ctlpool_limit_stack(std::uint32_t size) noexcept;
/// Emitted by the pass. Fails the run if the thread's variables alone do not fit. The size of a
/// real frame is not known, so the search is incomplete once they and the frames fill half.
void ctlpool_check_stack() noexcept;
}
