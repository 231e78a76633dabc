// A checked program cannot call pthread_cancel. Holding it off would change nothing but the count
// of states, which it doubles.
#pragma once
#pragma GCC system_header

namespace ctlpool::native {

struct [[maybe_unused]] NoCancellation {};

} // namespace ctlpool::native
