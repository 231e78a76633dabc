#pragma once

#include <cstdint>

namespace ctlpool::engine::cached {

/// The calls that are under way in an object, which its end waits for.
struct Visits {
  std::uint64_t under_way = 0;
  std::uint64_t door = 0; // each visit reads it as it begins, and the wait writes it
};

} // namespace ctlpool::engine::cached
