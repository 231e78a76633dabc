#pragma once

#include <cstddef>
#include <cstdint>

#include "ctlpool/task.hpp"

namespace ctlpool::native {

inline constexpr std::size_t cache_line = 64;

/// Starts to load these bytes into the cache. The address need not be valid.
[[gnu::always_inline]] inline void prefetch(const void* start, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(start);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): arithmetic on an invalid pointer is undefined
  const auto fetch = [](std::uintptr_t at) { __builtin_prefetch(reinterpret_cast<void*>(at)); };
  for (std::size_t offset = 0; offset < bytes; offset += cache_line) fetch(first + offset);
  fetch(first + bytes - 1);
}

[[gnu::always_inline]] inline void prefetch_data(const Task& task, std::size_t bytes) {
  if (const void* data = task.likely_data()) prefetch(data, bytes);
}

} // namespace ctlpool::native
