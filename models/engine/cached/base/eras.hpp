#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// Time passes in eras. The clock reads `first_second + era * era_seconds`, which is far longer
/// than any time-out, and tells a timestamp from other numbers by its size.
inline constexpr std::int64_t first_second = 1'234'567'891;
inline constexpr std::int64_t era_seconds = 2'000'000;
inline constexpr std::int64_t era_count = 200;

} // namespace ctlpool::engine::cached
