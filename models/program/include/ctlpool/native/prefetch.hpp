// A checked program has no cache to fill.
#pragma once
#pragma GCC system_header

#include <cstddef>

#include "ctlpool/task.hpp"

namespace ctlpool::native {

inline void prefetch(const void* /*start*/, std::size_t /*bytes*/) {}
inline void prefetch_data(const Task& /*task*/, std::size_t /*bytes*/) {}

} // namespace ctlpool::native
