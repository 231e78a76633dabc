// The checker's exit() is a function of its own, which says whether it is running.
#pragma once
#pragma GCC system_header

extern "C" bool ctlpool_is_exiting() noexcept;

namespace ctlpool::native {

inline bool is_inside_exit() { return ctlpool_is_exiting(); }

} // namespace ctlpool::native
