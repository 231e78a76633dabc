// Gives a checked program the FifoQueue whose calls are one step each. `make test-queue-histories`
// shows that the native shim's own queue behaves as that one does.
#pragma once
#pragma GCC system_header

#include_next <ctlpool/native/fifo_queue.hpp>

template <> inline constexpr bool ctlpool::native::waits_on_parkers<ctlpool::NativeShim> = false;
