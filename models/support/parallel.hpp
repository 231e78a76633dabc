#pragma once

#include <cstddef>
#include <functional>

namespace ctlpool::support {

/// Calls `work` with each index below `count`, on up to `jobs` threads, this one included. Once a
/// call has thrown no more are begun, and the exception of the lowest index is thrown on.
void for_each_index(std::size_t count, int jobs, const std::function<void(std::size_t)>& work);

} // namespace ctlpool::support
