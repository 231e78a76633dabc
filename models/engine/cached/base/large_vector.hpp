#pragma once

#include <cstdlib>
#include <new>
#include <vector>

#include "support/region.hpp"

namespace ctlpool::engine::cached {

/// Asks for huge pages once the faults of small ones would cost more than clearing one.
template <class T> struct HugePageAllocator {
  using value_type = T;

  HugePageAllocator() = default;
  template <class Other> explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) {
    const bool is_huge = count * sizeof(T) >= support::Region::worth_a_huge_page;
    const std::size_t alignment = is_huge ? support::Region::huge_page_size : alignof(T);
    const std::size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
    void* const data = std::aligned_alloc(alignment, bytes);
    if (data == nullptr) throw std::bad_alloc();
    if (is_huge) madvise(data, bytes, MADV_HUGEPAGE);
    return static_cast<T*>(data);
  }
  void deallocate(T* data, std::size_t /*count*/) { std::free(data); }
  bool operator==(const HugePageAllocator&) const = default;
};

/// For a table that grows with the search, and is read at random.
template <class T> using LargeVector = std::vector<T, HugePageAllocator<T>>;

} // namespace ctlpool::engine::cached
